package understudy.oracle;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.v2.app.speculate.DefaultSpeculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;

/** A running speculator, and the CPU time that it takes. */
final class Metered {
  private static final ThreadMXBean CPU = ManagementFactory.getThreadMXBean();

  private final String name;
  private final DefaultSpeculator speculator;
  private final List<Thread> threads = new ArrayList<>();

  private long dispatcherNanos;
  private long threadNanosAtReset;

  Metered(String name, DefaultSpeculator speculator, Configuration conf, SpeculatorEvent create) {
    this.name = name;
    this.speculator = speculator;
    speculator.init(conf);
    adoptThreadsOf(() -> speculator.handle(create));
  }

  /** Starts the scans, whose pauses would follow any later jump of the job's clock. */
  void start() {
    adoptThreadsOf(speculator::start);
  }

  private void adoptThreadsOf(Runnable step) {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    step.run();
    Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread))
        .forEach(threads::add);
  }

  void handle(List<SpeculatorEvent> events) {
    long before = CPU.getCurrentThreadCpuTime();
    events.forEach(speculator::handle);
    dispatcherNanos += CPU.getCurrentThreadCpuTime() - before;
  }

  void reset() {
    dispatcherNanos = 0;
    threadNanosAtReset = threadNanos();
  }

  /** Returns the cost since the reset, as a SpeculatorCost of plugincost.go. */
  String toJson(long millis) {
    double perSecond = 1e-3 / millis;
    return String.format(
        Locale.ROOT,
        "{\"speculator\": \"%s\", \"dispatcher_ms_per_s\": %.3f, \"threads_ms_per_s\": %.3f}",
        name,
        dispatcherNanos * perSecond,
        (threadNanos() - threadNanosAtReset) * perSecond);
  }

  private long threadNanos() {
    return threads.stream().mapToLong(t -> Math.max(0, CPU.getThreadCpuTime(t.getId()))).sum();
  }
}
