import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import javax.sql.DataSource;
import org.springframework.batch.core.*;
import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.explore.support.JobExplorerFactoryBean;
import org.springframework.batch.core.repository.*;
import org.springframework.batch.core.repository.dao.Jackson2ExecutionContextStringSerializer;
import org.springframework.batch.core.repository.support.JobRepositoryFactoryBean;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.item.*;
import org.springframework.transaction.PlatformTransactionManager;

/** What is particular to Spring Batch 5. */
class Version {
  final JobRepository repository;
  private final JobExplorer explorer;

  Version(DataSource source, PlatformTransactionManager transactions, ExecutionContextSerializer serializer)
      throws Exception {
    var factory = new JobRepositoryFactoryBean();
    factory.setDataSource(source);
    factory.setTransactionManager(transactions);
    factory.setSerializer(serializer);
    factory.afterPropertiesSet();
    repository = factory.getObject();

    var explorers = new JobExplorerFactoryBean();
    explorers.setDataSource(source);
    explorers.setTransactionManager(transactions);
    explorers.setSerializer(serializer);
    explorers.afterPropertiesSet();
    explorer = explorers.getObject();
  }

  JobExecution execution(long id) {
    return explorer.getJobExecution(id);
  }

  JobExecution begin(String name, JobParameters parameters) throws Exception {
    return repository.createJobExecution(name, parameters);
  }

  static ExecutionContextSerializer jackson() {
    return new Jackson2ExecutionContextStringSerializer();
  }

  static Map<String, Object> values(JobParameters parameters) {
    var values = new HashMap<String, Object>();
    parameters.getParameters().forEach((name, parameter) -> values.put(name, parameter.getValue()));
    return values;
  }

  static <T> Step chunks(
      History history,
      String name,
      JsonNode request,
      ItemReader<T> reader,
      ItemProcessor<T, T> processor,
      ItemWriter<T> writer,
      List<Class<? extends Throwable>> skippable) {
    var step =
        new StepBuilder(name, history.repository)
            .<T, T>chunk(request.get("chunk_size").asInt(), history.transactions)
            .reader(reader)
            .processor(processor)
            .writer(writer);
    if (!request.has("skip_limit") && !request.has("attempts")) return step.build();
    var tolerant = step.faultTolerant();
    if (request.has("skip_limit")) {
      tolerant.skipLimit(request.get("skip_limit").asInt());
      skippable.forEach(tolerant::skip);
    }
    if (request.has("attempts")) {
      tolerant.retry(Steps.Flaky.class).retryLimit(request.get("attempts").asInt());
    }
    return tolerant.build();
  }
}
