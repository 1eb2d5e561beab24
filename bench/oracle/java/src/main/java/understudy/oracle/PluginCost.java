package understudy.oracle;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.JobId;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.speculate.DefaultSpeculator;
import org.apache.hadoop.mapreduce.v2.app.speculate.SpeculatorEvent;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;

/** Plays the script on standard input to the plugin and to Hadoop's speculator, and times each. */
public final class PluginCost {
  private final ScriptedJob job;
  private final Dispatcher dispatcher;
  private final Metered plugin;
  private final List<Metered> all = new ArrayList<>();

  private PluginCost(ScriptedJob job, String jar, String daemon, String fingerprint)
      throws Exception {
    this.job = job;
    dispatcher = new Dispatcher(job);
    JobId id = job.context.getAllJobs().keySet().iterator().next();
    SpeculatorEvent create = new SpeculatorEvent(id, job.getTime());
    Configuration conf = new Configuration(job.conf);
    conf.setBoolean(MRJobConfig.MAP_SPECULATIVE, true);
    conf.setLong(MRJobConfig.TASK_PROGRESS_REPORT_INTERVAL, 3000);
    conf.set("understudy.plugin.daemons", daemon);
    conf.set("understudy.plugin.fingerprints", fingerprint);
    DefaultSpeculator linked =
        new URLClassLoader(new URL[] {new File(jar).toURI().toURL()})
            .loadClass("understudy.plugin.UnderstudySpeculator")
            .asSubclass(DefaultSpeculator.class)
            .getConstructor(Configuration.class, AppContext.class)
            .newInstance(conf, postingContext());
    plugin = new Metered("plugin", linked, conf, create);
    all.add(plugin);
    all.add(new Metered("stock", new DefaultSpeculator(conf, job.context), conf, create));
    // This is how often it scans when it finds nothing to launch.
    Configuration eager = new Configuration(conf);
    eager.setLong(MRJobConfig.SPECULATIVE_RETRY_AFTER_SPECULATE, 1000);
    all.add(
        new Metered("stock-every-second", new DefaultSpeculator(eager, job.context), eager, create));
  }

  /**
   * Takes the plugin's jar, the daemon's address and fingerprint, and the script's times from which
   * to play it at the speed of the clock and to measure.
   */
  public static void main(String[] args) throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    ScriptedJob job = new ScriptedJob(in.readLine().split(" "));
    PluginCost run = new PluginCost(job, args[0], args[1], args[2]);
    long millis = run.play(in, Long.parseLong(args[3]), Long.parseLong(args[4]));
    System.out.println(
        run.all.stream()
            .map(speculator -> speculator.toJson(millis))
            .sorted()
            .collect(Collectors.joining(",", "[", "]")));
    System.exit(0); // the speculators' threads are still running
  }

  /** Returns the time measured, in milliseconds. */
  private long play(BufferedReader script, long pacedFrom, long measuredFrom) throws Exception {
    long origin = 0;
    long resetAt = 0;
    for (String text = script.readLine(); text != null; text = script.readLine()) {
      String[] line = text.split(" ");
      if (line[0].equals("attempt")) {
        job.apply(line, dispatcher);
        continue;
      }
      long at = Long.parseLong(line[1]);
      job.setTime(line[1]);
      deliver();
      if (at == pacedFrom) {
        all.forEach(Metered::start);
      }
      if (at <= pacedFrom) {
        origin = clockMillis() - at;
      }
      if (at <= measuredFrom) {
        all.forEach(Metered::reset);
        resetAt = clockMillis();
      }
      Thread.sleep(Math.max(0, origin + at - clockMillis()));
    }
    return clockMillis() - resetAt;
  }

  private void deliver() {
    List<SpeculatorEvent> events = dispatcher.take();
    Collections.rotate(all, 1); // the first warms the caches for the others
    all.forEach(speculator -> speculator.handle(events));
    while (!dispatcher.posted.isEmpty()) {
      plugin.handle(Collections.singletonList(dispatcher.posted.remove()));
    }
  }

  private static long clockMillis() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  /** Unlike the scripted job's own context, this one brings the plugin's events back to it. */
  private AppContext postingContext() {
    ApplicationAttemptId app = job.context.getApplicationAttemptId();
    MRAppMaster master = new MRAppMaster(app, ContainerId.newContainerId(app, 1), "", 0, 0, job, 0);
    AppContext context =
        master.new RunningAppContext(job.conf, null) {
          @Override
          @SuppressWarnings("rawtypes") // Hadoop's own signature
          public EventHandler<Event> getEventHandler() {
            return event -> {
              if (event instanceof SpeculatorEvent) {
                dispatcher.posted.add((SpeculatorEvent) event);
              }
            };
          }
        };
    context.getAllJobs().putAll(job.context.getAllJobs());
    return context;
  }
}
