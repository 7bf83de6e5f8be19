import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Answers each line of JSON on standard input with one line, so that one JVM serves a whole run. */
public class Main {
  private static History history;

  public static void main(String[] arguments) throws Exception {
    var json = new ObjectMapper();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    java.util.logging.LogManager.getLogManager().reset();
    for (String line; (line = in.readLine()) != null; ) {
      Object answer;
      try {
        answer = Map.of("result", answer(json.readTree(line)));
      } catch (Exception error) {
        answer = Map.of("error", error.getClass().getSimpleName() + ": " + error.getMessage());
      }
      out.println(json.writeValueAsString(answer));
    }
    System.exit(0);
  }

  private static Object answer(JsonNode request) throws Exception {
    return switch (request.get("command").asText()) {
      case "connect" -> connect(request);
      case "disconnect" -> disconnect();
      case "serialize" -> Contexts.serialize(request);
      case "rewrite" -> Contexts.rewrite(request);
      case "describe" -> history.describe(request.get("execution").asLong());
      case "begin" -> history.begin(request);
      case "note" -> history.run(request, Steps.note(history, request));
      case "count" -> history.run(request, Steps.count(history, request));
      case "load" -> history.run(request, Load.step(history, request));
      default -> throw new IllegalArgumentException(request.toString());
    };
  }

  private static boolean connect(JsonNode request) throws Exception {
    disconnect();
    TimeZone.setDefault(TimeZone.getTimeZone(request.path("zone").asText("UTC")));
    history = new History(request);
    return true;
  }

  private static boolean disconnect() {
    if (history != null) history.source.close();
    return true;
  }
}
