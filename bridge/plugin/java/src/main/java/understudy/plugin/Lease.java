package understudy.plugin;

import java.util.function.Consumer;

/** The time for which a daemon, and not Hadoop's speculator, is in charge of the job. */
final class Lease {
  private final JobClock clock;
  private final Consumer<Boolean> onChange;

  private volatile long until = Long.MIN_VALUE;
  private boolean announced;

  /** Tells onChange, once for each change, whether the lease is held. */
  Lease(JobClock clock, Consumer<Boolean> onChange) {
    this.clock = clock;
    this.onChange = onChange;
  }

  boolean isHeld() {
    return clock.now() < until;
  }

  boolean hasPassed(long time) {
    return clock.now() >= time;
  }

  void renew(long newEnd) {
    until = newEnd;
    announce();
  }

  void release() {
    renew(Long.MIN_VALUE);
  }

  /** Must be called often, since nothing else marks the moment that a lease runs out. */
  synchronized void announce() {
    if (isHeld() != announced) {
      announced = !announced;
      onChange.accept(announced);
    }
  }
}
