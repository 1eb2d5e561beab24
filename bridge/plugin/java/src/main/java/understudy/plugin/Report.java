package understudy.plugin;

import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.v2.api.records.Phase;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;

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

  Report(TaskType type, int task, int number) {
    this.type = type;
    this.task = task;
    this.number = number;
  }

  /** Only iterates: looking a counter up creates it, and one too many fails the job. */
  void readCounters(Counters counters) {
    long fromInputFormat = 0;
    long fromFileSystems = 0;
    for (CounterGroup group : counters) {
      String groupName = group.getName();
      if (groupName.equals(TASK_GROUP)) {
        group.forEach(this::readTaskCounter);
      } else if (groupName.equals(INPUT_GROUP) || groupName.equals(FILE_SYSTEM_GROUP)) {
        for (Counter counter : group) {
          String name = counter.getName();
          if (name.equals("BYTES_READ")) {
            fromInputFormat = counter.getValue();
          } else if (name.endsWith("_BYTES_READ") && !name.equals("FILE_BYTES_READ")) {
            fromFileSystems += counter.getValue();
          }
        }
      }
    }
    if (type == TaskType.MAP) {
      bytes = fromInputFormat > 0 ? fromInputFormat : fromFileSystems;
    }
  }

  private void readTaskCounter(Counter counter) {
    boolean isMap = type == TaskType.MAP;
    String name = counter.getName();
    if (name.equals(isMap ? "MAP_INPUT_RECORDS" : "REDUCE_INPUT_RECORDS")) {
      records = counter.getValue();
    } else if (name.equals(isMap ? "MAP_OUTPUT_RECORDS" : "REDUCE_OUTPUT_RECORDS")) {
      written = counter.getValue();
    } else if (name.equals("REDUCE_SHUFFLE_BYTES")) {
      bytes = counter.getValue();
    }
  }
}
