package org.apache.hadoop.mapreduce.jobhistory;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.Random;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.FileSystemCounter;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;

/**
 * Writes a job of maps with EventWriter, which only its own package may call. Arguments: {@code
 * JSON|BINARY TASKS FILE}.
 */
public final class MadeUpJob {
  private static final long EPOCH = 1_700_000_000_000L;
  private static final int NODES = 500;

  private final JobID job = new JobID("1700000000000", 1);
  private final Random random = new Random(1);

  private MadeUpJob() {}

  /** Takes the encoding, the number of tasks and the file. */
  public static void main(String[] args) throws IOException {
    new MadeUpJob().write(EventWriter.WriteMode.valueOf(args[0]), Integer.parseInt(args[1]), args[2]);
  }

  private void write(EventWriter.WriteMode mode, int tasks, String file) throws IOException {
    EventWriter writer =
        new EventWriter(
            new FSDataOutputStream(new BufferedOutputStream(new FileOutputStream(file)), null),
            mode);
    writer.write(
        new JobSubmittedEvent(job, "big", "ann", EPOCH, "job.xml", Collections.emptyMap(), "etl"));
    writer.write(new JobInitedEvent(job, EPOCH, tasks, 0, "INITED", false));
    for (int index = 0; index < tasks; index++) {
      for (HistoryEvent event : eventsOfMap(index)) {
        writer.write(event);
      }
    }
    long end = EPOCH + 10L * tasks + 60_000;
    writer.write(
        new JobFinishedEvent(job, end, tasks, 0, 0, 0, 0, 0, counters(), counters(), counters()));
    writer.close();
  }

  private HistoryEvent[] eventsOfMap(int index) {
    TaskType map = TaskType.MAP;
    TaskID task = new TaskID(job, map, index);
    TaskAttemptID attempt = new TaskAttemptID(task, 0);
    String node = "node" + random.nextInt(NODES);
    long start = EPOCH + 10L * index;
    long end = start + 30_000 + random.nextInt(30_000);
    Counters counters = counters();
    int[][] splits = new int[4][];
    for (int i = 0; i < splits.length; i++) {
      splits[i] = random.ints(12, 0, 5000).toArray();
    }
    return new HistoryEvent[] {
      new TaskStartedEvent(task, EPOCH, map, node),
      new TaskAttemptStartedEvent(attempt, map, start, node, 8042, 13562, "NODE_LOCAL", "VIRGIN"),
      new MapAttemptFinishedEvent(
          attempt, map, "SUCCEEDED", end, end, node, 8041, "/rack", "map", counters, splits),
      new TaskFinishedEvent(task, attempt, end, map, "SUCCEEDED", counters)
    };
  }

  /** About as many counters as a real map has. */
  private Counters counters() {
    Counters counters = new Counters();
    for (TaskCounter name : TaskCounter.values()) {
      if (!name.name().startsWith("REDUCE_")) {
        counters.findCounter(name).setValue(random.nextInt(1 << 27));
      }
    }
    for (FileSystemCounter name : FileSystemCounter.values()) {
      counters.findCounter("FILE", name).setValue(random.nextInt(1 << 27));
      counters.findCounter("HDFS", name).setValue((1 << 27) + random.nextInt(1 << 20));
    }
    return counters;
  }
}
