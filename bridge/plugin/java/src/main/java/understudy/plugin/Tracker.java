package understudy.plugin;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.v2.api.records.Avataar;
import org.apache.hadoop.mapreduce.v2.api.records.Phase;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptStatusUpdateEvent.TaskAttemptStatus;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskAttemptImpl;
import org.apache.hadoop.mapreduce.v2.app.speculate.Speculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;
import org.apache.hadoop.yarn.api.records.NodeId;
import understudy.plugin.Report.State;

/**
 * Works out what has changed in the job. The dispatcher only leaves the latest news of each
 * attempt, so nothing queues up; the link's thread does the rest.
 */
final class Tracker {
  /** Takes the reports of one batch. */
  interface Sink {
    void accept(Report report) throws IOException;
  }

  /** Tasks visited in each batch for no cause, since some changes come with no event. */
  private static final int SWEEP = 500;

  private final Job job;
  private final JobClock clock;
  private final int maps;

  // Written by the dispatcher. Tasks are numbered maps first.
  private final Map<Long, Status> statuses = new ConcurrentHashMap<>();
  private final Map<Integer, Long> containerRequests = new ConcurrentHashMap<>();
  private final Set<Integer> touched = ConcurrentHashMap.newKeySet();

  // For the link's thread only.
  private final Map<Long, Report> reports = new HashMap<>();
  private final BitSet active = new BitSet();
  private Task[] tasks;
  private Report[] runningAlone; // by task: its only unfinished attempt, if that is running
  private int sweptTo;

  Tracker(Job job, JobClock clock) {
    this.job = job;
    this.clock = clock;
    maps = job.getTotalMaps();
  }

  static boolean isSpeculative(TaskAttempt attempt) {
    return ((TaskAttemptImpl) attempt).getAvataar() == Avataar.SPECULATIVE;
  }

  /** For the dispatcher. */
  void note(SpeculatorEvent event) {
    TaskAttemptStatus status = event.getReportedStatus();
    int task = indexOf(status == null ? event.getTaskID() : status.id.getTaskId());
    if (event.getType() == Speculator.EventType.ATTEMPT_STATUS_UPDATE) {
      statuses.put(keyOf(task, status.id.getId()), new Status(status, clock.now()));
      return; // its task has been active since the attempt started
    }
    if (event.containersNeededChange() > 0) {
      containerRequests.put(task, clock.now());
    }
    touched.add(task);
  }

  /** Gives the sink each attempt that has changed since the last call or, if asked, all. */
  void collect(boolean all, Sink sink) throws IOException {
    if (tasks == null) {
      tasks = new Task[maps + job.getTotalReduces()];
      runningAlone = new Report[tasks.length];
      job.getTasks().forEach((id, task) -> tasks[indexOf(id)] = task);
    }
    for (Iterator<Integer> each = touched.iterator(); each.hasNext(); ) {
      int task = each.next();
      each.remove();
      active.set(task);
      runningAlone[task] = null;
    }
    int from = all || sweptTo == tasks.length ? 0 : sweptTo;
    sweptTo = all ? tasks.length : Math.min(from + SWEEP, tasks.length);
    active.set(from, sweptTo);
    Arrays.fill(runningAlone, from, sweptTo, null);
    for (int i = active.nextSetBit(0); i >= 0; i = active.nextSetBit(i + 1)) {
      Report report = runningAlone[i];
      // Most tasks only make progress, and one look at the AM's objects shows that.
      if (report == null || report.attempt.getState() != TaskAttemptState.RUNNING) {
        active.set(i, visit(i, all, sink));
      } else if (updateStatus(report, statuses.remove(keyOf(i, report.number)))) {
        sink.accept(report);
      }
    }
  }

  /** Returns whether the task can change without an event, as when an attempt is killed. */
  private boolean visit(int index, boolean all, Sink sink) throws IOException {
    Task task = tasks[index];
    TaskState taskState = task.getState();
    boolean anyLive = false;
    boolean anyActive = false;
    int unfinished = 0;
    Report running = null;
    for (TaskAttempt attempt : task.getAttempts().values()) {
      long key = keyOf(index, attempt.getID().getId());
      Report report = reports.get(key);
      if (report == null) {
        report = new Report(task.getType(), task.getID().getId(), attempt);
        // The replacement of a killed backup has no mark, but races the original all the same.
        report.backup = anyLive || isSpeculative(attempt);
        report.requested = containerRequests.getOrDefault(index, clock.now());
        reports.put(key, report);
      }
      boolean changed = updateStatus(report, statuses.remove(key));
      if (updateState(report, attempt, taskState) || changed || all) {
        sink.accept(report);
      }
      anyLive |= !report.state.isEnded();
      // One that has ended since its state was read must be visited again.
      if (!report.state.isEnded() || !attempt.isFinished()) {
        unfinished++;
        anyActive |= report.state != State.WAITING;
      }
      running = report.state == State.RUNNING ? report : running;
    }
    runningAlone[index] = unfinished == 1 ? running : null;
    return anyActive || !anyLive && taskState == TaskState.RUNNING;
  }

  private static boolean updateStatus(Report report, Status status) {
    if (status == null || report.state.isEnded()) {
      return false;
    }
    report.at = Math.max(report.at, status.at);
    report.progress = status.progress;
    report.stage = status.stage;
    if (status.counters != null) {
      report.readCounters(status.counters);
    }
    return true;
  }

  private boolean updateState(Report report, TaskAttempt attempt, TaskState taskState) {
    State state = stateOf(attempt, taskState);
    if (state == report.state) {
      return false;
    }
    report.state = state;
    NodeId node = attempt.getNodeId();
    report.host = node == null ? null : node.getHost();
    if (report.start == Report.NOT_STARTED && attempt.getLaunchTime() > 0) {
      report.start = Math.max(Report.NOT_STARTED, clock.fromWall(attempt.getLaunchTime()));
      report.requested = Math.min(report.requested, Math.max(0, report.start));
    }
    report.at = Math.max(report.at, Math.max(report.requested, report.start));
    if (state.isEnded()) {
      long finish = attempt.getFinishTime();
      report.at = Math.max(report.at, finish > 0 ? clock.fromWall(finish) : clock.now());
    }
    if (state == State.SUCCEEDED) {
      report.progress = 1;
      report.readCounters(attempt.getCounters());
    }
    return true;
  }

  private static State stateOf(TaskAttempt attempt, TaskState taskState) {
    switch (attempt.getState()) {
      case RUNNING:
        return State.RUNNING;
      case COMMIT_PENDING:
        return State.COMMITTING;
      case SUCCEEDED:
        return State.SUCCEEDED;
      case FAILED:
        return taskState == TaskState.FAILED ? State.ABANDONED : State.FAILED;
      case KILLED:
        return State.KILLED;
      default:
        return attempt.getNodeId() == null ? State.WAITING : State.STARTING;
    }
  }

  private int indexOf(TaskId task) {
    return task.getTaskType() == TaskType.MAP ? task.getId() : maps + task.getId();
  }

  private static long keyOf(int task, int attempt) {
    return (long) attempt << 32 | task;
  }

  /** A copy, because the AM sets the progress in the original to 1 when it kills the attempt. */
  private static final class Status {
    final long at;
    final float progress;
    final Phase stage;
    final Counters counters;

    Status(TaskAttemptStatus status, long at) {
      this.at = at;
      progress = status.progress;
      stage = status.phase == null ? Phase.STARTING : status.phase;
      counters = status.counters;
    }
  }
}
