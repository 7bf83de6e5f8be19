import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.time.*;
import java.util.*;
import java.util.function.Function;
import org.springframework.batch.core.*;
import org.springframework.batch.core.step.*;
import org.springframework.batch.infrastructure.item.*;
import org.springframework.batch.infrastructure.item.database.builder.JdbcBatchItemWriterBuilder;
import org.springframework.batch.infrastructure.item.file.FlatFileParseException;
import org.springframework.batch.infrastructure.item.file.builder.FlatFileItemReaderBuilder;
import org.springframework.batch.infrastructure.item.file.separator.*;
import org.springframework.batch.infrastructure.item.file.transform.FieldSet;
import org.springframework.core.io.FileSystemResource;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;

/** The usual import: a flat-file reader and a JDBC batch writer. The table gives the types. */
class Load {
  static Step step(History history, JsonNode request) {
    var names = new ArrayList<String>();
    request.get("columns").forEach(name -> names.add(name.asText()));
    var table = quote(request.get("table").asText());
    var columns = String.join(", ", names.stream().map(Load::quote).toList());
    var parsers = parsers(history, "SELECT %s FROM %s LIMIT 0".formatted(columns, table));
    var marks = String.join(", ", Collections.nCopies(names.size(), "?"));
    boolean multiline = request.path("multiline").asBoolean();

    var reader =
        new FlatFileItemReaderBuilder<Object[]>()
            .name("rows")
            .saveState(request.path("save_state").asBoolean(true))
            .resource(new FileSystemResource(request.get("file").asText()))
            .linesToSkip(request.path("lines_to_skip").asInt(1))
            .comments(request.path("comment").asText("#"))
            .recordSeparatorPolicy(
                multiline ? new DefaultRecordSeparatorPolicy() : new SimpleRecordSeparatorPolicy())
            .delimited()
            .names(names.toArray(String[]::new))
            .fieldSetMapper(fields -> row(fields, parsers))
            .build();
    var writer =
        new JdbcBatchItemWriterBuilder<Object[]>()
            .dataSource(history.source)
            .sql("INSERT INTO %s (%s) VALUES (%s)".formatted(table, columns, marks))
            .itemPreparedStatementSetter(
                (row, statement) -> {
                  for (int i = 0; i < row.length; i++) statement.setObject(i + 1, row[i]);
                })
            .build();
    writer.afterPropertiesSet();
    var skippable =
        List.<Class<? extends Throwable>>of(
            FlatFileParseException.class, DataIntegrityViolationException.class);
    return Version.chunks(history, "load", request, reader, processor(request), writer, skippable);
  }

  /** Acts on a row by its first column. */
  private static ItemProcessor<Object[], Object[]> processor(JsonNode request) {
    if (!request.has("filter") && !request.has("fail") && !request.has("halt")) return null;
    return row -> {
      long id = (Long) row[0];
      if (Steps.has(request.path("halt"), id)) Runtime.getRuntime().halt(9);
      if (Steps.has(request.path("fail"), id)) throw new IllegalStateException("Row " + id);
      return Steps.has(request.path("filter"), id) ? null : row;
    };
  }

  private static Object[] row(FieldSet fields, List<Function<String, Object>> parsers) {
    var row = new Object[parsers.size()];
    for (int i = 0; i < row.length; i++) {
      var text = fields.readString(i);
      row[i] = text.isEmpty() ? null : parsers.get(i).apply(text);
    }
    return row;
  }

  private static List<Function<String, Object>> parsers(History history, String query) {
    return new JdbcTemplate(history.source)
        .query(
            query,
            result -> {
              var parsers = new ArrayList<Function<String, Object>>();
              var columns = result.getMetaData();
              for (int i = 1; i <= columns.getColumnCount(); i++) {
                parsers.add(parser(columns.getColumnTypeName(i)));
              }
              return parsers;
            });
  }

  private static Function<String, Object> parser(String type) {
    return switch (type) {
      case "int4", "int8" -> Long::valueOf;
      case "numeric" -> BigDecimal::new;
      case "bool" -> Boolean::valueOf;
      case "date" -> LocalDate::parse;
      case "text", "varchar", "bpchar" -> text -> text;
      default -> throw new IllegalArgumentException("No parser for a column of type " + type);
    };
  }

  private static String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }
}
