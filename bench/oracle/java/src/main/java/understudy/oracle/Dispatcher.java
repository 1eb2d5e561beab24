package understudy.oracle;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.FileSystemCounter;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter;
import org.apache.hadoop.mapreduce.v2.api.records.Phase;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptStatusUpdateEvent.TaskAttemptStatus;
import org.apache.hadoop.mapreduce.v2.app.speculate.Speculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.util.Records;

/**
 * Queues a scripted job's events, and adds what the plugin reads and Hadoop's speculator does not:
 * nodes, launch times and a map's usual counters.
 */
final class Dispatcher implements Speculator {
  private static final int NODES = 200;
  private static final long SPLIT_BYTES = 128 << 20;

  /** What the plugin posts to itself. */
  final Queue<SpeculatorEvent> posted = new ConcurrentLinkedQueue<>();

  private final ScriptedJob job;
  private List<SpeculatorEvent> events = new ArrayList<>();

  Dispatcher(ScriptedJob job) {
    this.job = job;
  }

  @Override
  public void handle(SpeculatorEvent event) {
    if (event.getType() == EventType.ATTEMPT_START) {
      place(event.getReportedStatus().id);
    } else if (event.getType() == EventType.ATTEMPT_STATUS_UPDATE) {
      handleAttempt(event.getReportedStatus());
    }
    events.add(event);
  }

  @Override
  public void handleAttempt(TaskAttemptStatus status) {
    long done = (long) (status.progress * SPLIT_BYTES);
    Counters counters = new Counters();
    for (TaskCounter counter : TaskCounter.values()) {
      if (!counter.name().matches("REDUCE_.*|SHUFFLED_MAPS")) {
        counters.findCounter(counter).setValue(done / 128);
      }
    }
    for (FileSystemCounter counter : FileSystemCounter.values()) {
      counters.findCounter("FILE", counter).setValue(done);
      counters.findCounter("HDFS", counter).setValue(done);
    }
    counters.findCounter(FileInputFormatCounter.BYTES_READ).setValue(done);
    status.counters = counters;
    status.phase = Phase.MAP;
  }

  List<SpeculatorEvent> take() {
    List<SpeculatorEvent> taken = events;
    events = new ArrayList<>();
    return taken;
  }

  private void place(TaskAttemptId id) {
    int task = id.getTaskId().getId();
    TaskAttempt attempt = job.task(TaskType.MAP, Integer.toString(task)).getAttempt(id);
    Container container = Records.newRecord(Container.class);
    container.setNodeId(NodeId.newInstance("node" + task % NODES, 8041));
    try {
      FieldUtils.writeField(attempt, "container", container, true);
      FieldUtils.writeField(attempt, "launchTime", job.getTime(), true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
