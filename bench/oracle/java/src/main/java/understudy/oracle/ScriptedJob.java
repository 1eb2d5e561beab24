package understudy.oracle;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.v2.api.records.Avataar;
import org.apache.hadoop.mapreduce.v2.api.records.JobId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttemptStateInternal;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptStatusUpdateEvent.TaskAttemptStatus;
import org.apache.hadoop.mapreduce.v2.app.job.impl.JobImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.MapTaskImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.ReduceTaskImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskAttemptImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskImpl;
import org.apache.hadoop.mapreduce.v2.app.metrics.MRAppMetrics;
import org.apache.hadoop.mapreduce.v2.app.speculate.Speculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;
import org.apache.hadoop.mapreduce.v2.util.MRBuilderUtils;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.util.Clock;

/**
 * The AM's own job, task and attempt objects, which a script moves from state to state. It sets
 * their fields, since their state machines need a cluster, and sends the speculator the events that
 * TaskAttemptImpl's transitions send. See script.go for the lines.
 */
final class ScriptedJob implements Clock {
  /** Added to the script's times, which start at 0: Hadoop ignores a start time of 0. */
  private static final long EPOCH = 1_700_000_000_000L;

  private static final ApplicationAttemptId APP =
      ApplicationAttemptId.newInstance(ApplicationId.newInstance(EPOCH, 1), 1);
  private static final JobId ID = MRBuilderUtils.newJobId(APP.getApplicationId(), 1);
  private static final MRAppMetrics METRICS = MRAppMetrics.create();

  final Configuration conf = new Configuration(false);
  final AppContext context;
  private final JobImpl job;
  private long now;

  /** Takes the words of a "job" line. */
  ScriptedJob(String[] line) throws ReflectiveOperationException {
    for (int i = 3; i < line.length; i += 2) {
      conf.set(line[i], line[i + 1]);
    }
    MRAppMaster master = new MRAppMaster(APP, ContainerId.newContainerId(APP, 1), "", 0, 0, this, 0);
    context =
        master.new RunningAppContext(conf, null) {
          @Override
          @SuppressWarnings("rawtypes") // Hadoop's own signature
          public EventHandler<Event> getEventHandler() {
            return event -> {}; // the script adds the backups
          }
        };
    job =
        new JobImpl(
            ID, APP, conf, null, null, null, null, this, null, METRICS, null, true, "user", 0, null,
            context, null, null);
    context.getAllJobs().put(ID, job);

    JobConf taskConf = new JobConf(conf);
    TaskSplitMetaInfo split = new TaskSplitMetaInfo();
    Method addTask = method(JobImpl.class, "addTask", Task.class);
    int maps = Integer.parseInt(line[1]);
    for (int i = 0; i < maps; i++) {
      addTask.invoke(
          job,
          new MapTaskImpl(
              ID, i, null, null, taskConf, split, null, null, null, this, 1, METRICS, context));
    }
    for (int i = 0; i < Integer.parseInt(line[2]); i++) {
      addTask.invoke(
          job,
          new ReduceTaskImpl(
              ID, i, null, null, taskConf, maps, null, null, null, this, 1, METRICS, context));
    }
  }

  @Override
  public long getTime() {
    return EPOCH + now;
  }

  void setTime(String millis) {
    now = Long.parseLong(millis);
  }

  Task task(TaskType type, String number) {
    return job.getTask(MRBuilderUtils.newTaskId(ID, Integer.parseInt(number), type));
  }

  /** Takes the words of an "attempt" line. */
  void apply(String[] line, Speculator speculator) throws ReflectiveOperationException {
    setTime(line[1]);
    Task task = task(TaskType.valueOf(line[2]), line[3]);
    TaskAttemptImpl attempt = attempt(task, Integer.parseInt(line[4]), speculator);
    TaskAttemptStateInternal before = attempt.getInternalState();
    TaskAttemptStateInternal after = TaskAttemptStateInternal.valueOf(line[5]);
    TaskAttemptStatus status = new TaskAttemptStatus();
    status.id = attempt.getID();
    status.progress = Float.parseFloat(line[6]);
    status.taskState = attempt.getState(); // stale on success, as in the AM
    field(TaskAttemptImpl.class, "reportedStatus").set(attempt, status);
    setState(attempt, after);

    if (before == TaskAttemptStateInternal.UNASSIGNED && after != before) {
      speculator.handle(new SpeculatorEvent(task.getID(), -1));
    }
    if (after == TaskAttemptStateInternal.RUNNING && after != before) {
      speculator.handle(new SpeculatorEvent(attempt.getID(), true, getTime()));
    } else if (after == TaskAttemptStateInternal.SUCCEEDED
        || after == before && attempt.getState() != TaskAttemptState.STARTING) {
      speculator.handle(new SpeculatorEvent(status, getTime()));
    }

    if (after == TaskAttemptStateInternal.SUCCEEDED) {
      count("succeeded", task.getID(), 1);
    } else if (before == TaskAttemptStateInternal.SUCCEEDED) {
      count("succeeded", task.getID(), -1);
    }
    if (Boolean.parseBoolean(line[7])) {
      count("failed", task.getID(), 1);
    }
  }

  /** Returns the attempt, which asks for a container if it is new. */
  private static TaskAttemptImpl attempt(Task task, int number, Speculator speculator)
      throws ReflectiveOperationException {
    TaskAttempt attempt = task.getAttempt(MRBuilderUtils.newTaskAttemptId(task.getID(), number));
    if (attempt == null) {
      attempt =
          (TaskAttempt)
              method(TaskImpl.class, "addAttempt", Avataar.class).invoke(task, Avataar.VIRGIN);
      setState(attempt, TaskAttemptStateInternal.UNASSIGNED);
      speculator.handle(new SpeculatorEvent(task.getID(), 1));
    }
    return (TaskAttemptImpl) attempt;
  }

  private static void setState(TaskAttempt attempt, TaskAttemptStateInternal state)
      throws ReflectiveOperationException {
    Object machine = field(TaskAttemptImpl.class, "stateMachine").get(attempt);
    field(machine.getClass(), "currentState").set(machine, state);
  }

  private void count(String outcome, TaskId task, int change) throws ReflectiveOperationException {
    String type = task.getTaskType() == TaskType.MAP ? "Map" : "Reduce";
    Field count = field(JobImpl.class, outcome + type + "TaskCount");
    count.setInt(job, count.getInt(job) + change);
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  static Method method(Class<?> owner, String name, Class<?>... parameters)
      throws NoSuchMethodException {
    Method method = owner.getDeclaredMethod(name, parameters);
    method.setAccessible(true);
    return method;
  }
}
