package understudy.plugin;

import org.apache.hadoop.mapreduce.v2.api.records.TaskType;

/** Something that the daemon, or Hadoop's speculator, wants done about an attempt. */
final class Request {
  /** The order is the protocol's. */
  enum Action {
    NONE,
    LAUNCH,
    REPLACE,
    AVOID
  }

  /** What became of a request. The order is the protocol's. */
  enum Outcome {
    APPLIED,
    STALE,
    UNKNOWN,
    SWITCHED_OFF,
    LEVEL,
    SINGLE_TASK,
    NOT_RUNNING,
    COMMITTING,
    HAS_BACKUP,
    CAP_REACHED,
    FAILURES,
    ONLY_ATTEMPT,
    REPLACED_ENOUGH,
    TOO_FEW_NODES,
    ALREADY_AVOIDED
  }

  /** Hadoop's speculator names a task, and no attempt. */
  static final int ANY_ATTEMPT = -1;

  final Action action;
  final TaskType type;
  final int task;
  final int attempt;
  final int clusterNodes;
  final String reason;

  /** Null until the guard has settled it. */
  Outcome outcome;

  Request(Action action, TaskType type, int task, int attempt, int clusterNodes, String reason) {
    this.action = action;
    this.type = type;
    this.task = task;
    this.attempt = attempt;
    this.clusterNodes = clusterNodes;
    this.reason = reason;
  }
}
