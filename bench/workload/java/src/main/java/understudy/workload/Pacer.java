package understudy.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;

/** Makes each record of one attempt take its time, by sleeping, and applies the faults. */
final class Pacer {
  /** Shorter sleeps are saved up, so that an attempt seldom wakes. */
  private static final long MIN_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final List<Fault> faults = new ArrayList<>();
  private final long nanosPerRecord;
  private final int records;
  private int done;
  private long due = System.nanoTime();

  Pacer(TaskAttemptContext context) {
    Configuration conf = context.getConfiguration();
    TaskAttemptID attempt = context.getTaskAttemptID();
    String prefix = "workload." + attempt.getTaskType();
    nanosPerRecord = conf.getLong(prefix + ".nanos-per-record", 0);
    records = conf.getInts(prefix + ".records")[attempt.getTaskID().getId()];
    for (String text : conf.getTrimmedStrings("workload.faults")) {
      String[] fields = text.split(" ");
      if (matches(fields[0], attempt.getTaskType().name())
          && matches(fields[1], Integer.toString(attempt.getTaskID().getId()))
          && matches(fields[2], Integer.toString(attempt.getId()))
          && matches(fields[3], System.getenv("NM_HOST"))) {
        faults.add(new Fault(Double.parseDouble(fields[4]), Double.parseDouble(fields[5])));
      }
    }
  }

  private static boolean matches(String pattern, String value) {
    return pattern.equals("*") || pattern.equals(value);
  }

  void spendOneRecord() throws InterruptedException {
    double speed = 1;
    for (Fault fault : faults) {
      if (done >= fault.from * records) {
        speed *= fault.speed;
      }
    }
    if (speed == 0) {
      Thread.sleep(Long.MAX_VALUE);
    }
    done++;
    due += (long) (nanosPerRecord / speed);
    long ahead = due - System.nanoTime();
    if (ahead >= MIN_SLEEP_NANOS || done == records) {
      TimeUnit.NANOSECONDS.sleep(ahead);
    }
  }

  private static final class Fault {
    final double speed;
    final double from;

    Fault(double speed, double from) {
      this.speed = speed;
      this.from = from;
    }
  }
}
