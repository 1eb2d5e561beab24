package understudy.plugin;

import java.util.Iterator;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.v2.api.records.Phase;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;

/** An attempt's state as the daemon is told it. Times are on the job's clock. */
final class Report {
  /** The order is the protocol's. */
  enum State {
    UNSEEN,
    WAITING,
    STARTING,
    RUNNING,
    COMMITTING,
    SUCCEEDED,
    FAILED,
    KILLED,
    ABANDONED;

    boolean isEnded() {
      return compareTo(SUCCEEDED) >= 0;
    }
  }

  static final long NOT_STARTED = -1;

  private static final String TASK_GROUP = "org.apache.hadoop.mapreduce.TaskCounter";
  private static final String FILE_SYSTEM_GROUP = "org.apache.hadoop.mapreduce.FileSystemCounter";
  private static final String INPUT_GROUP =
      "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter";

  final TaskType type;
  final int task;
  final int number;
  final TaskAttempt attempt;

  State state = State.UNSEEN;
  Phase stage = Phase.STARTING;
  boolean backup;
  String host;
  float progress;
  long requested;
  long start = NOT_STARTED;
  long at;
  long bytes;
  long records;
  long written;

  Report(TaskType type, int task, TaskAttempt attempt) {
    this.type = type;
    this.task = task;
    this.attempt = attempt;
    number = attempt.getID().getId();
  }

  /** Only iterates: looking a counter up creates it, and one too many fails the job. */
  void readCounters(Counters counters) {
    CounterGroup fileSystems = null;
    long fromInputFormat = 0;
    for (CounterGroup group : counters) {
      String name = group.getName();
      if (name.equals(TASK_GROUP)) {
        readTaskCounters(group);
      } else if (name.equals(INPUT_GROUP)) {
        fromInputFormat = bytesRead(group);
      } else if (name.equals(FILE_SYSTEM_GROUP)) {
        fileSystems = group; // costly to read: each counter builds its name when asked
      }
    }
    if (type == TaskType.MAP) {
      bytes = fromInputFormat > 0 || fileSystems == null ? fromInputFormat : bytesRead(fileSystems);
    }
  }

  private static long bytesRead(CounterGroup group) {
    long sum = 0;
    for (Counter counter : group) {
      String name = counter.getName();
      if (name.endsWith("BYTES_READ") && !name.equals("FILE_BYTES_READ")) {
        sum += counter.getValue();
      }
    }
    return sum;
  }

  private void readTaskCounters(CounterGroup group) {
    boolean isMap = type == TaskType.MAP;
    int wanted = isMap ? 2 : 3;
    for (Iterator<Counter> each = group.iterator(); wanted > 0 && each.hasNext(); ) {
      Counter counter = each.next();
      String name = counter.getName();
      if (name.equals(isMap ? "MAP_INPUT_RECORDS" : "REDUCE_INPUT_RECORDS")) {
        records = counter.getValue();
        wanted--;
      } else if (name.equals(isMap ? "MAP_OUTPUT_RECORDS" : "REDUCE_OUTPUT_RECORDS")) {
        written = counter.getValue();
        wanted--;
      } else if (!isMap && name.equals("REDUCE_SHUFFLE_BYTES")) {
        bytes = counter.getValue();
        wanted--;
      }
    }
  }
}
