package understudy.plugin;

import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.Job;

/** What a job's settings allow in each of its phases. */
final class JobFacts {
  /** The order is the protocol's. */
  static final List<TaskType> TYPES =
      Collections.unmodifiableList(Arrays.asList(TaskType.MAP, TaskType.REDUCE));

  final Job job;
  final Configuration conf;

  private final Map<TaskType, Levels.Decision> levels = new EnumMap<>(TaskType.class);
  private final boolean mapsOn;
  private final boolean reducesOn;

  JobFacts(Job job, Configuration conf) {
    this.job = job;
    this.conf = conf;
    mapsOn = conf.getBoolean(MRJobConfig.MAP_SPECULATIVE, false);
    reducesOn = conf.getBoolean(MRJobConfig.REDUCE_SPECULATIVE, false);
    for (TaskType type : TYPES) {
      levels.put(type, Levels.of(conf, type == TaskType.MAP, job.getTotalReduces() > 0));
    }
  }

  Levels.Decision level(TaskType type) {
    return levels.get(type);
  }

  boolean isSwitchedOn(TaskType type) {
    return type == TaskType.MAP ? mapsOn : reducesOn;
  }

  boolean allowsBackups(TaskType type) {
    return isSwitchedOn(type) && level(type).level != Levels.Level.NONE;
  }

  boolean allowsSingleTask() {
    return conf.getBoolean("understudy.single-task", false);
  }

  int tasks(TaskType type) {
    return type == TaskType.MAP ? job.getTotalMaps() : job.getTotalReduces();
  }

  /** Hadoop's condition for any backup: a task and 5% of the phase have finished. */
  boolean isGateOpen(TaskType type) {
    int finished = type == TaskType.MAP ? job.getCompletedMaps() : job.getCompletedReduces();
    return finished >= 1 && (float) finished / tasks(type) >= 0.05F;
  }

  int maxAttempts(TaskType type) {
    return conf.getInt(
        type == TaskType.MAP ? MRJobConfig.MAP_MAX_ATTEMPTS : MRJobConfig.REDUCE_MAX_ATTEMPTS, 4);
  }

  /** The most backups that may be live in a phase, rounded as Hadoop does. */
  int cap(TaskType type, int runningTasks) {
    int least =
        conf.getInt(
            MRJobConfig.SPECULATIVE_MINIMUM_ALLOWED_TASKS,
            MRJobConfig.DEFAULT_SPECULATIVE_MINIMUM_ALLOWED_TASKS);
    double ofTasks =
        conf.getDouble(
            MRJobConfig.SPECULATIVECAP_TOTAL_TASKS, MRJobConfig.DEFAULT_SPECULATIVECAP_TOTAL_TASKS);
    double ofRunning =
        conf.getDouble(
            MRJobConfig.SPECULATIVECAP_RUNNING_TASKS,
            MRJobConfig.DEFAULT_SPECULATIVECAP_RUNNING_TASKS);
    return (int) Math.max((int) Math.max(least, ofTasks * tasks(type)), ofRunning * runningTasks);
  }
}
