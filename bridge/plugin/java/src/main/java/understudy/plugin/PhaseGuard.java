package understudy.plugin;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptDiagnosticsUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptKillEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskEventType;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskAttemptImpl;
import org.apache.hadoop.mapreduce.v2.app.job.impl.TaskImpl;
import understudy.plugin.Request.Outcome;

/** Launches and replaces attempts of one phase, within its limits. For the dispatcher only. */
final class PhaseGuard {
  private static final int MAX_REPLACEMENTS = 3;
  private static final int UNCOUNTED = Integer.MIN_VALUE;

  private final JobFacts facts;
  private final TaskType type;

  // Both sets are pruned as they are counted, so that a count costs what is running.
  private final Set<Task> started = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Set<Task> backedUp = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<Task, Integer> replacements = new IdentityHashMap<>();

  /** Why the daemon asked for each backup that has yet to start. */
  private final Map<Task, String> reasons = new IdentityHashMap<>();

  /** Backups that still fit under the cap, counted at most once for each look at a review. */
  private int room = UNCOUNTED;

  PhaseGuard(JobFacts facts, TaskType type) {
    this.facts = facts;
    this.type = type;
  }

  void noteStart(Task task, TaskAttempt attempt) {
    started.add(task);
    String reason = reasons.remove(task);
    if (reason != null) {
      explain(attempt, "Backup launched by Understudy for the earlier attempt: " + reason + ".");
    }
  }

  void forgetRoom() {
    room = UNCOUNTED;
  }

  /** The straggler is null for a pick of Hadoop's speculator. */
  Outcome launch(Task task, TaskAttempt straggler, String reason, boolean apply) {
    Census census = new Census(task);
    if (census.committing) {
      return Outcome.COMMITTING;
    }
    if (!census.isRunning(straggler)) {
      return Outcome.NOT_RUNNING;
    }
    if (census.unfinished > 1) {
      return Outcome.HAS_BACKUP;
    }
    // A backup's failure counts against its task, and must not be what ends the job.
    if (straggler != null
        && (census.failedBackups > 0 || census.failed + 1 >= facts.maxAttempts(type))) {
      return Outcome.FAILURES;
    }
    if (room() <= 0) {
      return Outcome.CAP_REACHED;
    }
    if (apply) {
      room--;
      backedUp.add(task);
      // Not posted: at the back of the queue the task might no longer be running.
      ((TaskImpl) task).handle(new TaskEvent(task.getID(), TaskEventType.T_ADD_SPEC_ATTEMPT));
      if (straggler != null) {
        reasons.put(task, reason);
        // History keeps the diagnostics of the loser only, so both attempts get the reason.
        explain(straggler, "Understudy launched a backup: " + reason + ".");
      }
    }
    return Outcome.APPLIED;
  }

  Outcome replace(Task task, TaskAttempt attempt, String reason, boolean apply) {
    Census census = new Census(task);
    if (census.committing) {
      return Outcome.COMMITTING;
    }
    if (!census.isRunning(attempt)) {
      return Outcome.NOT_RUNNING;
    }
    if (census.unfinished != 2 || census.running != 2) {
      return Outcome.ONLY_ATTEMPT;
    }
    if (replacements.getOrDefault(task, 0) >= MAX_REPLACEMENTS) {
      return Outcome.REPLACED_ENOUGH;
    }
    if (apply) {
      replacements.merge(task, 1, Integer::sum);
      // With true, a map's replacement no longer prefers the nodes that hold its input.
      ((TaskAttemptImpl) attempt)
          .handle(
              new TaskAttemptKillEvent(attempt.getID(), "Replaced by Understudy: " + reason, true));
    }
    return Outcome.APPLIED;
  }

  /** Every state from the attempt's launch on takes this event. */
  private static void explain(TaskAttempt attempt, String text) {
    ((TaskAttemptImpl) attempt)
        .handle(new TaskAttemptDiagnosticsUpdateEvent(attempt.getID(), text));
  }

  private int room() {
    if (room == UNCOUNTED) {
      started.removeIf(task -> task.getState() != TaskState.RUNNING);
      backedUp.removeIf(Task::isFinished);
      room = facts.cap(type, started.size());
      for (Task task : backedUp) {
        room -= Math.max(0, new Census(task).unfinished - 1);
      }
    }
    return room;
  }

  /** One task's attempts, counted. Attempts that are still being cleaned up are unfinished. */
  private static final class Census {
    final boolean taskRunning;
    int unfinished;
    int running;
    int failed;
    int failedBackups;
    boolean committing;

    Census(Task task) {
      taskRunning = task.getState() == TaskState.RUNNING;
      for (TaskAttempt attempt : task.getAttempts().values()) {
        TaskAttemptState state = attempt.getState();
        unfinished += attempt.isFinished() ? 0 : 1;
        running += state == TaskAttemptState.RUNNING ? 1 : 0;
        committing |= state == TaskAttemptState.COMMIT_PENDING;
        if (state == TaskAttemptState.FAILED) {
          failed++;
          failedBackups += Tracker.isSpeculative(attempt) ? 1 : 0;
        }
      }
    }

    boolean isRunning(TaskAttempt attempt) {
      return taskRunning
          && (attempt == null ? running > 0 : attempt.getState() == TaskAttemptState.RUNNING);
    }
  }
}
