package understudy.plugin;

import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Scanner;
import org.apache.hadoop.mapred.JobConf;

/** Reads a job a line, as "HAS_REDUCES form-encoded-settings", and prints a line for each of its phases. */
final class PrintLevels {
  private PrintLevels() {}

  public static void main(String[] args) throws IOException {
    Scanner lines = new Scanner(System.in, "UTF-8");
    while (lines.hasNextLine()) {
      String[] job = lines.nextLine().split(" ", 2);
      JobConf conf = new JobConf(false);
      for (String setting : job[1].split("&")) {
        String[] parts = setting.split("=", 2);
        if (parts.length == 2) {
          conf.set(URLDecoder.decode(parts[0], "UTF-8"), URLDecoder.decode(parts[1], "UTF-8"));
        }
      }
      for (boolean isMap : new boolean[] {true, false}) {
        Levels.Decision decision = Levels.of(conf, isMap, Boolean.parseBoolean(job[0]));
        System.out.println(
            decision.level.ordinal() + " " + decision.cause + " " + URLEncoder.encode(decision.text, "UTF-8"));
      }
    }
  }
}
