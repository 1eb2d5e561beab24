package understudy.plugin;

import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.util.Clock;

/** Milliseconds since the AM took the job up. Setting the host's clock does not move it. */
final class JobClock {
  private final Clock wall;
  private final long originNanos = System.nanoTime();

  JobClock(Clock wall) {
    this.wall = wall;
  }

  long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - originNanos);
  }

  /** Converts one of the AM's timestamps. One from before an AM restart comes out negative. */
  long fromWall(long millis) {
    return now() - Math.max(0, wall.getTime() - millis);
  }
}
