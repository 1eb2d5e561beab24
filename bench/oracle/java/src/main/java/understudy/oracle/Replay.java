package understudy.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.speculate.DefaultSpeculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.LegacyTaskRuntimeEstimator;
import org.apache.hadoop.mapreduce.v2.app.speculate.TaskRuntimeEstimator;
import org.apache.hadoop.util.ReflectionUtils;

/** Feeds the script on standard input to Hadoop's speculator, and prints each of its picks. */
public final class Replay {
  private final ScriptedJob job;
  private final TaskRuntimeEstimator estimator;
  private final DefaultSpeculator speculator;
  private final Method scan = ScriptedJob.method(DefaultSpeculator.class, "computeSpeculations");
  private long nextScan;
  private String[] decision;

  /** The values of this scan, noted on the way: asking again would move the estimates. */
  private final Map<TaskId, Long> values = new HashMap<>();

  /** Prints "job" for each job, then "time type task value" for each pick. */
  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    BufferedReader script = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Replay replay = null;
    for (String text = script.readLine(); text != null; text = script.readLine()) {
      String[] line = text.split(" ");
      if (line[0].equals("job")) {
        replay = new Replay(line);
        System.out.println("job");
      } else if (line[0].equals("attempt")) {
        replay.job.apply(line, replay.speculator);
      } else {
        replay.decide(line);
      }
    }
  }

  private Replay(String[] line) throws ReflectiveOperationException {
    job = new ScriptedJob(line);
    estimator =
        ReflectionUtils.newInstance(
            job.conf.getClass(
                MRJobConfig.MR_AM_TASK_ESTIMATOR,
                LegacyTaskRuntimeEstimator.class,
                TaskRuntimeEstimator.class),
            null);
    estimator.contextualize(job.conf, job.context);
    speculator =
        new DefaultSpeculator(job.conf, job.context, watchedEstimator(), job) {
          @Override
          protected void addSpeculativeAttempt(TaskId own) {
            TaskId pick = breakTie(own);
            System.out.println(
                decision[1] + " " + pick.getTaskType() + " " + pick.getId() + " " + values.get(own));
            super.addSpeculativeAttempt(pick);
          }
        };
  }

  /** Stands in for the speculator's thread, which would sleep in real time. */
  private void decide(String[] line) throws ReflectiveOperationException {
    job.setTime(line[1]);
    if (job.getTime() < nextScan) {
      return;
    }
    decision = line;
    values.clear();
    long pause =
        (Integer) scan.invoke(speculator) > 0
            ? speculator.getSoonestRetryAfterSpeculate()
            : speculator.getSoonestRetryAfterNoSpeculate();
    nextScan = job.getTime() + pause;
  }

  /** Returns the engine's pick if Hadoop values it as it does its own, whose order is a hash's. */
  private TaskId breakTie(TaskId own) {
    Task other = job.task(own.getTaskType(), decision[own.getTaskType() == TaskType.MAP ? 2 : 3]);
    if (other == null || !values.get(own).equals(values.get(other.getID()))) {
      return own;
    }
    long live =
        other.getAttempts().values().stream()
            .map(attempt -> attempt.getState())
            .filter(state -> state == TaskAttemptState.RUNNING || state == TaskAttemptState.STARTING)
            .count();
    return live == 1 ? other.getID() : own;
  }

  private TaskRuntimeEstimator watchedEstimator() {
    return (TaskRuntimeEstimator)
        Proxy.newProxyInstance(
            Replay.class.getClassLoader(),
            new Class<?>[] {TaskRuntimeEstimator.class},
            (proxy, method, args) -> {
              Object result = method.invoke(estimator, args);
              if (method.getName().equals("estimatedRuntime")) {
                TaskAttemptId attempt = (TaskAttemptId) args[0];
                TaskId task = attempt.getTaskId();
                long end = estimator.attemptEnrolledTime(attempt) + (Long) result;
                values.put(task, end - job.getTime() - estimator.estimatedNewAttemptRuntime(task));
              }
              return result;
            });
  }
}
