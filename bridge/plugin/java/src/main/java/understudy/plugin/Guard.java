package understudy.plugin;

import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.mapreduce.v2.api.records.JobId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.job.Task;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.speculate.Speculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;
import org.apache.hadoop.mapreduce.v2.util.MRBuilderUtils;
import org.apache.hadoop.yarn.event.Event;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import understudy.plugin.Request.Action;
import understudy.plugin.Request.Outcome;

/**
 * Has the last word on every request. It checks and applies in one step on the dispatcher thread,
 * where nothing can change in between: a launch sent to a task that is not running fails the job.
 */
final class Guard {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);

  /**
   * Requests on their way through the dispatcher's queue, which they pass twice. An attempt that
   * has just been killed leaves an event there that will start its replacement, and only a second
   * look, from behind that event, can see it.
   */
  static final class Review extends SpeculatorEvent {
    final List<Request> requests;
    final CountDownLatch settled = new CountDownLatch(1);

    private final boolean fromDaemon;
    private final long deadline;
    private boolean secondLook;

    private Review(JobId job, List<Request> requests, boolean fromDaemon, long deadline) {
      super(job, 0L);
      this.requests = requests;
      this.fromDaemon = fromDaemon;
      this.deadline = deadline;
    }
  }

  private final JobFacts facts;
  private final AppContext context;
  private final Lease lease;
  private final Map<TaskType, PhaseGuard> phases = new EnumMap<>(TaskType.class);
  private final NodeGuard nodes;

  Guard(JobFacts facts, AppContext context, Lease lease) {
    this.facts = facts;
    this.context = context;
    this.lease = lease;
    for (TaskType type : JobFacts.TYPES) {
      phases.put(type, new PhaseGuard(facts, type));
    }
    nodes = new NodeGuard(facts.conf, this::post);
  }

  /** Queues the daemon's requests, which are refused from the deadline on. For any thread. */
  Review submit(List<Request> requests, long deadline) {
    Review review = new Review(facts.job.getID(), requests, true, deadline);
    post(review);
    return review;
  }

  /** Queues a backup that Hadoop's speculator wants. For any thread. */
  void submitHadoopsPick(TaskId task) {
    Request request =
        new Request(
            Action.LAUNCH, task.getTaskType(), task.getId(), Request.ANY_ATTEMPT, 0, "its rule");
    post(new Review(facts.job.getID(), Collections.singletonList(request), false, Long.MAX_VALUE));
  }

  void note(SpeculatorEvent event) {
    if (event.getType() == Speculator.EventType.ATTEMPT_START) {
      TaskAttemptId id = event.getReportedStatus().id;
      Task task = facts.job.getTask(id.getTaskId());
      TaskAttempt attempt = task.getAttempt(id);
      phases.get(task.getType()).noteStart(task, attempt);
      nodes.noteStart(attempt);
    }
  }

  void handle(Review review) {
    boolean last = true;
    try {
      phases.values().forEach(PhaseGuard::forgetRoom);
      for (Request request : review.requests) {
        if (request.outcome == null) {
          settle(review, request);
        }
      }
      if (!review.secondLook) {
        review.secondLook = true;
        post(review);
        last = false;
      }
    } finally {
      if (last) {
        review.settled.countDown();
      }
    }
  }

  private void settle(Review review, Request request) {
    TaskId id = MRBuilderUtils.newTaskId(facts.job.getID(), request.task, request.type);
    Outcome outcome = check(review, request, facts.job.getTask(id));
    if (outcome == Outcome.APPLIED && !review.secondLook) {
      return;
    }
    request.outcome = outcome;
    LOG.info(
        "Understudy: {} asked to {} for {} ({}): {}",
        review.fromDaemon ? "the daemon" : "Hadoop's speculator",
        request.action,
        id,
        request.reason,
        outcome);
  }

  /** Applies the request, if it passes and this is the second look. */
  private Outcome check(Review review, Request request, Task task) {
    if (review.fromDaemon != lease.isHeld() || lease.hasPassed(review.deadline)) {
      return Outcome.STALE;
    }
    if (task == null) {
      return Outcome.UNKNOWN;
    }
    TaskAttempt attempt =
        task.getAttempt(MRBuilderUtils.newTaskAttemptId(task.getID(), request.attempt));
    if (attempt == null && review.fromDaemon) {
      return Outcome.UNKNOWN;
    }
    Outcome permission = permission(request);
    if (permission != Outcome.APPLIED) {
      return permission;
    }
    PhaseGuard phase = phases.get(request.type);
    switch (request.action) {
      case LAUNCH:
        return phase.launch(task, attempt, request.reason, review.secondLook);
      case REPLACE:
        return phase.replace(task, attempt, request.reason, review.secondLook);
      case AVOID:
        return nodes.avoid(attempt, request.clusterNodes, review.secondLook);
      default:
        return Outcome.UNKNOWN;
    }
  }

  private Outcome permission(Request request) {
    Levels.Level level = facts.level(request.type).level;
    boolean single = facts.tasks(request.type) == 1;
    if (!facts.isSwitchedOn(request.type)) {
      return Outcome.SWITCHED_OFF;
    }
    if (level == Levels.Level.NONE) {
      return Outcome.LEVEL;
    }
    if (single && !facts.allowsSingleTask()) {
      return Outcome.SINGLE_TASK;
    }
    boolean asHadoopWould =
        request.action == Action.LAUNCH && (single || facts.isGateOpen(request.type));
    return level == Levels.Level.FULL || asHadoopWould ? Outcome.APPLIED : Outcome.LEVEL;
  }

  @SuppressWarnings("unchecked") // Hadoop 2 declares the handler raw
  private void post(Event<?> event) {
    context.getEventHandler().handle(event);
  }
}
