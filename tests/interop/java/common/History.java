import com.fasterxml.jackson.databind.JsonNode;
import com.zaxxer.hikari.HikariDataSource;
import java.math.*;
import java.time.*;
import java.util.*;
import org.springframework.batch.core.*;
import org.springframework.batch.core.job.*;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.*;
import org.springframework.batch.core.launch.support.*;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.step.*;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** Spring's repository on one database. */
class History {
  final HikariDataSource source = new HikariDataSource();
  final JdbcTransactionManager transactions = new JdbcTransactionManager(source);
  final JobRepository repository;
  private final Version version;

  History(JsonNode request) throws Exception {
    source.setJdbcUrl(request.get("url").asText());
    source.setUsername(request.get("user").asText());
    source.setPassword(request.get("password").asText());
    source.setMaximumPoolSize(2);
    source.addDataSourceProperty("reWriteBatchedInserts", "true");
    version = new Version(source, transactions, Contexts.serializer(request));
    repository = version.repository;
  }

  /** Runs a job of one step to its end. */
  @SuppressWarnings("removal")
  Object run(JsonNode request, Step step) throws Exception {
    var launcher = new TaskExecutorJobLauncher();
    launcher.setJobRepository(repository);
    launcher.afterPropertiesSet();
    var job = new JobBuilder(request.get("job").asText(), repository).start(step).build();
    var cpu = cpuTime();
    long start = System.nanoTime();
    var execution = launcher.run(job, parameters(request));
    double seconds = (System.nanoTime() - start) / 1e9;
    double cpuSeconds = cpuTime().minus(cpu).toNanos() / 1e9;
    var described = describe(execution.getId());
    described.put("seconds", seconds);
    described.put("cpu_seconds", cpuSeconds);
    return described;
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  /** Leaves an execution running. */
  Object begin(JsonNode request) throws Exception {
    return describe(version.begin(request.get("job").asText(), parameters(request)).getId());
  }

  Map<String, Object> describe(long id) {
    var execution = version.execution(id);
    var described = new HashMap<String, Object>();
    described.put("id", id);
    described.put("job", execution.getJobInstance().getJobName());
    described.put("status", execution.getStatus().name());
    described.put("exit_code", execution.getExitStatus().getExitCode());
    described.put("exit_message", execution.getExitStatus().getExitDescription());
    described.put("create_time", execution.getCreateTime().toString());
    described.put("parameters", Contexts.describe(Version.values(execution.getJobParameters())));
    described.put("context", Contexts.describe(execution.getExecutionContext().toMap()));
    described.put("steps", execution.getStepExecutions().stream().map(History::describe).toList());
    return described;
  }

  private static Object describe(StepExecution step) {
    return Map.of(
        "name", step.getStepName(),
        "status", step.getStatus().name(),
        "context", Contexts.describe(step.getExecutionContext().toMap()),
        "counts", Map.of(
            "read_count", step.getReadCount(),
            "write_count", step.getWriteCount(),
            "filter_count", step.getFilterCount(),
            "read_skip_count", step.getReadSkipCount(),
            "process_skip_count", step.getProcessSkipCount(),
            "write_skip_count", step.getWriteSkipCount(),
            "commit_count", step.getCommitCount(),
            "rollback_count", step.getRollbackCount()));
  }

  /** Each parameter is [name, short class name, text], and a fourth member if not identifying. */
  @SuppressWarnings("unchecked")
  private static JobParameters parameters(JsonNode request) {
    var builder = new JobParametersBuilder();
    for (var each : request.path("parameters")) {
      Object value = value(each.get(1).asText(), each.get(2).asText());
      var type = (Class<Object>) value.getClass();
      builder.addJobParameter(each.get(0).asText(), value, type, each.size() == 3);
    }
    return builder.toJobParameters();
  }

  private static Object value(String type, String text) {
    return switch (type) {
      case "String" -> text;
      case "Long" -> Long.valueOf(text);
      case "Double" -> Double.valueOf(text);
      case "Boolean" -> Boolean.valueOf(text);
      case "BigInteger" -> new BigInteger(text);
      case "BigDecimal" -> new BigDecimal(text);
      case "UUID" -> UUID.fromString(text);
      case "LocalDate" -> LocalDate.parse(text);
      case "LocalTime" -> LocalTime.parse(text);
      case "LocalDateTime" -> LocalDateTime.parse(text);
      case "Date" -> Date.from(OffsetDateTime.parse(text).toInstant());
      default -> throw new IllegalArgumentException(type);
    };
  }
}
