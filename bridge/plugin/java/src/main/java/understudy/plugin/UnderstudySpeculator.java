package understudy.plugin;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.speculate.DefaultSpeculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;
import org.apache.hadoop.mapreduce.v2.util.MRBuilderUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hadoop's own speculator, which stands down while an Understudy daemon holds the job's lease.
 *
 * <p>Anything thrown from here would end the AM, so every entry point catches Throwable.
 */
public final class UnderstudySpeculator extends DefaultSpeculator {
  private static final Logger LOG = LoggerFactory.getLogger(UnderstudySpeculator.class);

  private final Configuration conf;
  private final AppContext context;

  // These are null until the job exists, and for good in an uber job, which gets no events.
  private volatile Guard guard;
  private volatile Tracker tracker;
  private volatile Link link;

  private boolean loggedFailure;

  /** Called by the AM, before the job exists. */
  public UnderstudySpeculator(Configuration conf, AppContext context) {
    super(conf, context);
    this.conf = conf;
    this.context = context;
  }

  @Override
  public void handle(SpeculatorEvent event) {
    try {
      // Its type is JOB_CREATE, which would reset Hadoop's estimates.
      if (event instanceof Guard.Review) {
        guard.handle((Guard.Review) event);
        return;
      }
      super.handle(event);
      if (event.getType() == EventType.JOB_CREATE) {
        attach(context.getJob(event.getJobID()));
      } else if (guard != null) {
        guard.note(event);
        tracker.note(event);
      }
    } catch (Throwable failure) {
      if (!loggedFailure) {
        loggedFailure = true;
        LOG.error("Understudy failed to handle an event; the job goes on", failure);
      }
    }
  }

  /** Hadoop's own picks pass the same guard as the daemon's, which holds them to the levels. */
  @Override
  protected void addSpeculativeAttempt(TaskId task) {
    try {
      if (guard != null) {
        guard.submitHadoopsPick(task);
      }
    } catch (Throwable failure) {
      LOG.error("Understudy failed to pass on a backup; the job goes on", failure);
    }
  }

  @Override
  protected void serviceStop() throws Exception {
    try {
      if (link != null) {
        link.stop();
      }
    } catch (Throwable failure) {
      LOG.warn("Understudy failed to close its link", failure);
    }
    super.serviceStop();
  }

  private void attach(Job job) {
    JobFacts facts = new JobFacts(job, conf);
    for (TaskType type : JobFacts.TYPES) {
      Levels.Decision level = facts.level(type);
      LOG.info("Understudy: {} level {}, because {}", type, level.level, level.text);
      if (facts.isSwitchedOn(type) && !facts.allowsBackups(type)) {
        pauseScan(job, type, true);
      }
    }
    JobClock clock = new JobClock(context.getClock());
    Lease lease = new Lease(clock, held -> standDown(facts, held));
    tracker = new Tracker(job, clock);
    guard = new Guard(facts, context, lease);
    try {
      link = new Link(new LinkSettings(conf), facts, clock, lease, tracker, guard);
    } catch (IllegalArgumentException badSetting) {
      LOG.error("Understudy: {}; Hadoop's speculator is in charge", badSetting.getMessage());
      return;
    }
    link.start();
  }

  private void standDown(JobFacts facts, boolean down) {
    LOG.info("Understudy: {} is in charge", down ? "the daemon" : "Hadoop's speculator");
    for (TaskType type : JobFacts.TYPES) {
      if (facts.allowsBackups(type)) {
        pauseScan(facts.job, type, down);
      }
    }
  }

  /**
   * Hadoop skips a phase that needs a container. Owing it one stops the scan and its cost, while
   * the estimates stay current for the moment it takes over again.
   */
  private void pauseScan(Job job, TaskType type, boolean paused) {
    TaskId anyTask = MRBuilderUtils.newTaskId(job.getID(), 0, type);
    super.handle(new SpeculatorEvent(anyTask, paused ? 1 : -1));
  }
}
