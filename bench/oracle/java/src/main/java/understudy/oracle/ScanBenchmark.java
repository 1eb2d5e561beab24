package understudy.oracle;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.app.speculate.DefaultSpeculator;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Times one scan of Hadoop's speculator over the job that a script leaves in mid-run. */
@State(Scope.Benchmark)
public class ScanBenchmark {
  /** The script's path. */
  @Param("script")
  public String script;

  private DefaultSpeculator speculator;
  private Method scan;

  /** Plays the script, which ends with a "decide" line that gives the time. */
  @Setup
  public void play() throws IOException, ReflectiveOperationException {
    List<String> lines = Files.readAllLines(Paths.get(script));
    ScriptedJob job = new ScriptedJob(lines.get(0).split(" "));
    speculator =
        new DefaultSpeculator(job.conf, job.context) {
          @Override
          protected void addSpeculativeAttempt(TaskId task) {
            // Launching is not part of the scan.
          }
        };
    for (String line : lines.subList(1, lines.size() - 1)) {
      job.apply(line.split(" "), speculator);
    }
    job.setTime(lines.get(lines.size() - 1).split(" ")[1]);
    scan = ScriptedJob.method(DefaultSpeculator.class, "computeSpeculations");
  }

  /** Returns the number of picks. */
  @Benchmark
  public Object scan() throws ReflectiveOperationException {
    return scan.invoke(speculator);
  }
}
