package understudy.plugin;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerFailedEvent;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.event.Event;
import understudy.plugin.Request.Outcome;

/** Keeps a job off nodes through the AM's blacklist, which has no undo. For the dispatcher only. */
final class NodeGuard {
  private static final int MAX_AVOIDED = 32;

  /** A label may confine a job to a few nodes, so only hosts that it has run on count. */
  private static final int OTHER_HOSTS_PER_AVOIDED = 2;

  /** A job that sets more failures per node than this does not want a blacklist. */
  private static final int MAX_FAILURES_PER_NODE = 100;

  private final Configuration conf;
  private final Consumer<Event<?>> dispatcher;
  private final Set<String> used = new HashSet<>();
  private final Set<String> avoided = new HashSet<>();

  NodeGuard(Configuration conf, Consumer<Event<?>> dispatcher) {
    this.conf = conf;
    this.dispatcher = dispatcher;
  }

  void noteStart(TaskAttempt attempt) {
    NodeId node = attempt.getNodeId();
    if (node != null) {
      used.add(node.getHost());
    }
  }

  Outcome avoid(TaskAttempt attempt, int clusterNodes, boolean apply) {
    NodeId node = attempt.getNodeId();
    if (node == null) {
      return Outcome.NOT_RUNNING;
    }
    if (avoided.contains(node.getHost())) {
      return Outcome.ALREADY_AVOIDED;
    }
    int failures = conf.getInt(MRJobConfig.MAX_TASK_FAILURES_PER_TRACKER, 3);
    if (failures > MAX_FAILURES_PER_NODE || !hasRoom(avoided.size() + 1, clusterNodes)) {
      return Outcome.TOO_FEW_NODES;
    }
    if (apply) {
      avoided.add(node.getHost());
      // These reach only the container allocator: no attempt fails, and no task is charged.
      for (int i = 0; i < Math.max(1, failures); i++) {
        dispatcher.accept(new ContainerFailedEvent(attempt.getID(), node.toString()));
      }
    }
    return Outcome.APPLIED;
  }

  /**
   * Takes at most half of the blacklist. Past its limit the AM ignores the whole list, and would
   * use nodes on which tasks really fail.
   */
  private boolean hasRoom(int after, int clusterNodes) {
    long limitPercent =
        conf.getInt(
            MRJobConfig.MR_AM_IGNORE_BLACKLISTING_BLACKLISTED_NODE_PERECENT,
            MRJobConfig.DEFAULT_MR_AM_IGNORE_BLACKLISTING_BLACKLISTED_NODE_PERCENT);
    return conf.getBoolean(MRJobConfig.MR_AM_JOB_NODE_BLACKLISTING_ENABLE, true)
        && after <= MAX_AVOIDED
        && used.size() - after >= OTHER_HOSTS_PER_AVOIDED * after
        && 2 * after * 100 < limitPercent * clusterNodes;
  }
}
