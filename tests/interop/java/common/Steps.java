import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.batch.core.*;
import org.springframework.batch.core.step.*;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.*;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;

/** Steps that touch no table of their own. */
class Steps {
  static class Bad extends RuntimeException {}

  static class Flaky extends RuntimeException {}

  /** Puts the named samples in both contexts, and fails if asked to. */
  static Step note(History history, JsonNode request) {
    return new StepBuilder("note", history.repository)
        .tasklet(
            (contribution, chunk) -> {
              var step = contribution.getStepExecution();
              for (var name : request.path("samples")) {
                var value = Contexts.sample(name.asText());
                step.getExecutionContext().put(name.asText(), value);
                step.getJobExecution().getExecutionContext().put(name.asText(), value);
              }
              if (request.path("fail").asBoolean()) throw new Bad();
              return RepeatStatus.FINISHED;
            },
            history.transactions)
        .build();
  }

  /** Counts from 1. "bad" items always fail in their phase, and "flaky" ones the first two times. */
  static Step count(History history, JsonNode request) {
    var failures = new HashMap<String, Integer>();
    var last = new AtomicInteger();
    ItemReader<Integer> reader =
        () -> {
          if (last.get() == request.get("items").asInt()) return null;
          return attempt(request, failures, "read", last.incrementAndGet());
        };
    ItemProcessor<Integer, Integer> processor =
        item -> has(request.path("filter"), item) ? null : attempt(request, failures, "process", item);
    ItemWriter<Integer> writer = chunk -> chunk.forEach(item -> attempt(request, failures, "write", item));
    return Version.chunks(history, "count", request, reader, processor, writer, List.of(Bad.class));
  }

  private static int attempt(JsonNode request, Map<String, Integer> failures, String phase, int item) {
    boolean flaky = has(request.path("flaky").path(phase), item);
    if (flaky && failures.merge(phase + item, 1, Integer::sum) <= 2) throw new Flaky();
    if (has(request.path("bad").path(phase), item)) throw new Bad();
    return item;
  }

  static boolean has(JsonNode numbers, long number) {
    for (var each : numbers) if (each.asLong() == number) return true;
    return false;
  }
}
