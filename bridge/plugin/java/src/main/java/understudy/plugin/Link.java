package understudy.plugin;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the job connected to one of the daemons. It sends a batch and waits for the reply before
 * the next, so nothing piles up behind a slow daemon.
 */
final class Link {
  private static final Logger LOG = LoggerFactory.getLogger(Link.class);

  private static final int CONNECT_MILLIS = 3000;
  private static final long EXCHANGE_MILLIS = 15_000;
  private static final long RETRY_MILLIS = 2000;
  private static final long WATCH_MILLIS = 200;
  private static final long LAST_BATCH_MILLIS = 500;

  private final LinkSettings settings;
  private final JobFacts facts;
  private final JobClock clock;
  private final Lease lease;
  private final Tracker tracker;
  private final Guard guard;

  private final Thread thread = newThread("Understudy link", this::keepConnected);
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final Map<InetSocketAddress, String> lastFailures = new HashMap<>();

  private volatile Socket socket;
  private volatile long deadline = Long.MAX_VALUE;
  private volatile boolean timedOut;

  Link(
      LinkSettings settings,
      JobFacts facts,
      JobClock clock,
      Lease lease,
      Tracker tracker,
      Guard guard) {
    this.settings = settings;
    this.facts = facts;
    this.clock = clock;
    this.lease = lease;
    this.tracker = tracker;
    this.guard = guard;
  }

  void start() {
    // Without the watchdog a lease might never end, so it must be running first.
    newThread("Understudy watchdog", this::watch).start();
    thread.start();
  }

  /** Gives the link a moment to send its last batch. */
  void stop() throws InterruptedException {
    stopping.countDown();
    thread.join(LAST_BATCH_MILLIS);
    IOUtils.closeSocket(socket);
  }

  private void keepConnected() throws InterruptedException {
    long[] sizes = SplitSizes.read(facts);
    int count = settings.daemons.size();
    // Jobs start at different places in the list, which spreads them over the daemons.
    int first = facts.job.getID().getId() % count;
    do {
      for (int i = 0; i < count && stopping.getCount() > 0; i++) {
        tryDaemon(settings.daemons.get((first + i) % count), sizes);
      }
    } while (!stopping.await(RETRY_MILLIS, TimeUnit.MILLISECONDS));
  }

  private void tryDaemon(InetSocketAddress daemon, long[] sizes) throws InterruptedException {
    String name = daemon.getHostString() + ":" + daemon.getPort();
    timedOut = false;
    try (Socket connection = new Socket()) {
      socket = connection;
      connection.setTcpNoDelay(true);
      connection.connect(
          new InetSocketAddress(daemon.getHostString(), daemon.getPort()), CONNECT_MILLIS);
      deadline = clock.now() + EXCHANGE_MILLIS;
      Socket secure = PinnedTls.over(connection, settings.fingerprints);
      Protocol protocol =
          new Protocol(new Frames(secure.getInputStream(), secure.getOutputStream()));
      protocol.greet(facts, settings.batchMillis, sizes);
      Guard.Review review = exchange(protocol, true, null);
      LOG.info("Understudy: linked to {}", name);
      lastFailures.remove(daemon);
      while (stopping.getCount() > 0) {
        stopping.await(settings.batchMillis, TimeUnit.MILLISECONDS);
        review = exchange(protocol, false, review);
      }
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      String failure = describe(e);
      if (!failure.equals(lastFailures.put(daemon, failure)) && stopping.getCount() > 0) {
        LOG.warn("Understudy: no link to {}: {}; Hadoop's speculator is in charge", name, failure);
      }
    } finally {
      deadline = Long.MAX_VALUE;
      lease.release();
    }
  }

  /** Sends one batch, and returns the review that is still to be answered, if any. */
  private Guard.Review exchange(Protocol protocol, boolean wholeState, Guard.Review review)
      throws IOException, InterruptedException {
    // The daemon must not decide again on a state that lacks its own requests.
    if (review != null && !review.settled.await(EXCHANGE_MILLIS, TimeUnit.MILLISECONDS)) {
      throw new IOException("the AM's dispatcher is too busy to take requests");
    }
    deadline = clock.now() + EXCHANGE_MILLIS;
    if (review != null) {
      for (Request request : review.requests) {
        protocol.answer(request);
      }
    }
    tracker.collect(wholeState, protocol::send);
    long now = clock.now();
    Protocol.Reply reply = protocol.tick(now);
    deadline = Long.MAX_VALUE;

    // Counted from the batch, so a reply that was held up brings nothing that is still good.
    if (reply.leaseMillis > 0) {
      lease.renew(now + reply.leaseMillis + settings.batchMillis);
    } else {
      lease.release();
    }
    return reply.requests.isEmpty() || stopping.getCount() == 0
        ? null
        : guard.submit(reply.requests, now + reply.leaseMillis);
  }

  private String describe(Exception failure) {
    if (timedOut) {
      return "no answer in " + EXCHANGE_MILLIS / 1000 + " s";
    }
    return failure instanceof EOFException ? "it closed the connection" : failure.toString();
  }

  /** Ends a lease on time, and frees the link's thread: a socket's writes have no time-out. */
  private void watch() throws InterruptedException {
    while (!stopping.await(WATCH_MILLIS, TimeUnit.MILLISECONDS)) {
      lease.announce();
      if (clock.now() > deadline) {
        timedOut = true;
        IOUtils.closeSocket(socket);
      }
    }
  }

  private interface Loop {
    void run() throws InterruptedException;
  }

  /** An Error that leaves any thread ends the AM. */
  private Thread newThread(String name, Loop loop) {
    Thread created =
        new Thread(
            () -> {
              try {
                loop.run();
              } catch (Throwable failure) {
                LOG.error("{} ended; Hadoop's speculator is in charge", name, failure);
                stopping.countDown();
                lease.release();
              }
            },
            name);
    created.setDaemon(true);
    return created;
  }
}
