import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import javax.sql.DataSource;
import org.springframework.batch.core.job.*;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.repository.*;
import org.springframework.batch.core.repository.dao.JacksonExecutionContextStringSerializer;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.builder.ChunkOrientedStepBuilder;
import org.springframework.batch.infrastructure.item.*;
import org.springframework.transaction.PlatformTransactionManager;

/** What is particular to Spring Batch 6. */
class Version {
  final JobRepository repository;

  Version(DataSource source, PlatformTransactionManager transactions, ExecutionContextSerializer serializer)
      throws Exception {
    var factory = new JdbcJobRepositoryFactoryBean();
    factory.setDataSource(source);
    factory.setTransactionManager(transactions);
    factory.setSerializer(serializer);
    factory.afterPropertiesSet();
    repository = factory.getObject();
  }

  JobExecution execution(long id) {
    return repository.getJobExecution(id);
  }

  JobExecution begin(String name, JobParameters parameters) {
    var instance = repository.createJobInstance(name, parameters);
    return repository.createJobExecution(instance, parameters, new ExecutionContext());
  }

  static ExecutionContextSerializer jackson() {
    return new JacksonExecutionContextStringSerializer();
  }

  static Map<String, Object> values(JobParameters parameters) {
    var values = new HashMap<String, Object>();
    parameters.forEach(parameter -> values.put(parameter.name(), parameter.value()));
    return values;
  }

  @SuppressWarnings("unchecked")
  static <T> Step chunks(
      History history,
      String name,
      JsonNode request,
      ItemReader<T> reader,
      ItemProcessor<T, T> processor,
      ItemWriter<T> writer,
      List<Class<? extends Throwable>> skippable) {
    var step =
        new ChunkOrientedStepBuilder<T, T>(name, history.repository, request.get("chunk_size").asInt())
            .transactionManager(history.transactions)
            .reader(reader)
            .writer(writer);
    if (processor != null) step.processor(processor);
    if (request.has("skip_limit")) {
      step.faultTolerant().skipLimit(request.get("skip_limit").asInt());
      skippable.forEach(step::skip);
    }
    if (request.has("attempts")) {
      step.faultTolerant().retry(Steps.Flaky.class).retryLimit(request.get("attempts").asInt() - 1);
    }
    return step.build();
  }
}
