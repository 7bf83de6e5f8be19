import com.fasterxml.jackson.databind.JsonNode;
import java.io.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.batch.core.repository.ExecutionContextSerializer;
import org.springframework.batch.core.repository.dao.*;
import org.springframework.batch.infrastructure.item.ExecutionContext;

/** Contexts through Spring's serializers. */
class Contexts {
  public static class Point implements Serializable {
    private static final long serialVersionUID = 1;
    public int x = 1;
    public String label = "a";
  }

  static ExecutionContextSerializer serializer(JsonNode request) {
    return switch (request.path("serializer").asText("default")) {
      case "jackson" -> Version.jackson();
      default -> new DefaultExecutionContextSerializer();
    };
  }

  /** Returns the text of a context that holds the named sample under "value". */
  static String serialize(JsonNode request) throws IOException {
    var context = new HashMap<String, Object>();
    context.put("value", sample(request.get("sample").asText()));
    return write(serializer(request), context);
  }

  /** Reads a context and writes it again, as a restart in Java would. */
  static String rewrite(JsonNode request) throws IOException {
    var text = request.get("text").asText().getBytes(StandardCharsets.UTF_8);
    var serializer = serializer(request);
    var context = new ExecutionContext(serializer.deserialize(new ByteArrayInputStream(text)));
    return write(serializer, new HashMap<>(context.toMap()));
  }

  static Map<String, String> describe(Map<String, ?> values) {
    var described = new TreeMap<String, String>();
    values.forEach((key, value) -> described.put(key, value.getClass().getSimpleName() + " " + value));
    return described;
  }

  private static String write(ExecutionContextSerializer serializer, Map<String, Object> context)
      throws IOException {
    var bytes = new ByteArrayOutputStream();
    serializer.serialize(context, bytes);
    return bytes.toString(StandardCharsets.UTF_8);
  }

  static Object sample(String name) {
    var moment = LocalDateTime.of(2024, 1, 31, 10, 15, 0, 120_000_000);
    var instant = moment.toInstant(ZoneOffset.UTC);
    return switch (name) {
      case "String" -> "Zo\u00eb \"\ud83d\ude80\"\n";
      case "Character" -> 'c';
      case "Boolean" -> true;
      case "Byte" -> (byte) -3;
      case "Short" -> (short) 300;
      case "Integer" -> 3;
      case "Long" -> 5L;
      case "Float" -> 1.5f;
      case "Double" -> 1e-7;
      case "Infinity" -> Double.NEGATIVE_INFINITY;
      case "BigInteger" -> BigInteger.TWO.pow(70).negate();
      case "BigDecimal" -> new BigDecimal("-1.50");
      case "UUID" -> UUID.fromString("f81d4fae-7dec-11d0-a765-00a0c91e6bf6");
      case "Date" -> Date.from(instant);
      case "Timestamp" -> java.sql.Timestamp.from(instant);
      case "Instant" -> instant;
      case "LocalDate" -> moment.toLocalDate();
      case "LocalTime" -> moment.toLocalTime();
      case "LocalDateTime" -> moment;
      case "WholeMinute" -> moment.withNano(0);
      case "OffsetDateTime" -> moment.atOffset(ZoneOffset.ofHours(2));
      case "ZonedDateTime" -> moment.atZone(ZoneId.of("Europe/Paris"));
      case "Duration" -> Duration.ofMillis(-90_500);
      case "Enum" -> DayOfWeek.MONDAY;
      case "bytes" -> new byte[] {0, -1};
      case "array" -> new String[] {"a", "b"};
      case "ArrayList" -> new ArrayList<>(Arrays.asList(1, 2L, "a", null));
      case "LinkedList" -> new LinkedList<>(List.of("a"));
      case "asList" -> Arrays.asList("a", "b");
      case "List.of" -> List.of("a", "b");
      case "HashSet" -> new HashSet<>(List.of("a", "b"));
      case "TreeSet" -> new TreeSet<>(List.of("a", "b"));
      case "HashMap" -> new HashMap<>(Map.of("id", new HashMap<>(Map.of("n", 5L))));
      case "LinkedHashMap" -> new LinkedHashMap<>(Map.of("id", 5L));
      case "TreeMap" -> new TreeMap<>(Map.of("id", 5L));
      case "Map.of" -> Map.of("id", 5L);
      case "ConcurrentHashMap" -> new ConcurrentHashMap<>(Map.of("id", 5L));
      case "object" -> new Point();
      case "long" -> "x".repeat(3000);
      case "cycle" -> cycle();
      case "deep" -> nest(100, 1);
      case "shared" -> nest(12, 10);
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static Object cycle() {
    var list = new ArrayList<Object>();
    list.add(list);
    return list;
  }

  private static Object nest(int depth, int width) {
    return depth == 0 ? "a" : new ArrayList<>(Collections.nCopies(width, nest(depth - 1, width)));
  }
}
