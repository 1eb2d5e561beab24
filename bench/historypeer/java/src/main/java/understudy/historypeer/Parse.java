package understudy.historypeer;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.JobInfo;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.TaskAttemptInfo;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.TaskInfo;

/** Runs JobHistoryParser on one file system: {@code describe FILE...} or {@code time FILE...}. */
public final class Parse {
  private static final long WARM_UP_NANOS = 8_000_000_000L;
  private static final long ROUND_NANOS = 1_000_000_000L;
  private static final int ROUNDS = 3;

  private final FileSystem fileSystem;

  private Parse(Path first) throws IOException {
    FileSystem found = first.getFileSystem(new Configuration());
    // The raw file system spares the parser the work of local checksums.
    fileSystem = found instanceof LocalFileSystem ? ((LocalFileSystem) found).getRaw() : found;
  }

  /** Takes the mode, then the files. */
  public static void main(String[] args) throws IOException {
    Parse parse = new Parse(new Path(args[1]));
    List<String> files = Arrays.asList(args).subList(1, args.length);
    if (args[0].equals("time")) {
      parse.time(files);
      return;
    }
    for (String file : files) {
      describe(parse.read(file));
    }
  }

  private JobInfo read(String file) throws IOException {
    JobHistoryParser parser = new JobHistoryParser(fileSystem, new Path(file));
    JobInfo job = parser.parse();
    if (parser.getParseException() != null) {
      throw parser.getParseException();
    }
    return job;
  }

  /** Prints the CPU nanoseconds of one pass over the files, in the best round after a warm-up. */
  private void time(List<String> files) throws IOException {
    nanosPerPass(files, WARM_UP_NANOS);
    long best = Long.MAX_VALUE;
    for (int round = 0; round < ROUNDS; round++) {
      best = Math.min(best, nanosPerPass(files, ROUND_NANOS));
    }
    System.out.println(best);
  }

  private long nanosPerPass(List<String> files, long atLeast) throws IOException {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadCpuTime();
    for (int passes = 1; ; passes++) {
      for (String file : files) {
        read(file);
      }
      long spent = threads.getCurrentThreadCpuTime() - start;
      if (spent >= atLeast) {
        return spent / passes;
      }
    }
  }

  private static void describe(JobInfo job) {
    print(
        job.getJobId(),
        job.getJobStatus(),
        job.getUsername(),
        job.getJobQueueName(),
        job.getSubmitTime(),
        job.getLaunchTime(),
        job.getFinishTime(),
        job.getAllTasks().size(),
        job.getAMInfos() == null ? 0 : job.getAMInfos().size());
    for (TaskInfo task : job.getAllTasks().values()) {
      for (TaskAttemptInfo attempt : task.getAllTaskAttempts().values()) {
        boolean isMap = task.getTaskType() == TaskType.MAP;
        long innerEnd = isMap ? attempt.getMapFinishTime() : attempt.getSortFinishTime();
        print(
            attempt.getAttemptId(),
            attempt.getTaskStatus(),
            attempt.getTrackerName(),
            attempt.getStartTime(),
            Math.max(0, attempt.getFinishTime()),
            "SUCCEEDED".equals(attempt.getTaskStatus()) ? Math.max(0, innerEnd) : 0,
            count(attempt, isMap ? TaskCounter.MAP_INPUT_RECORDS : TaskCounter.REDUCE_INPUT_RECORDS),
            count(attempt, TaskCounter.CPU_MILLISECONDS));
      }
    }
  }

  private static long count(TaskAttemptInfo attempt, TaskCounter name) {
    return attempt.getCounters() == null ? 0 : attempt.getCounters().findCounter(name).getValue();
  }

  private static void print(Object... fields) {
    System.out.println(Arrays.toString(fields));
  }
}
