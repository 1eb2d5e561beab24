package understudy.historypeer;

import java.io.IOException;
import org.apache.hadoop.mapred.JobConf;

/** Prints a job's configuration with the defaults of every part of Hadoop, as a real one has. */
public final class DefaultConf {
  private DefaultConf() {}

  /** Takes no arguments. */
  public static void main(String[] args) throws IOException {
    JobConf conf = new JobConf();
    conf.addResource("hdfs-default.xml");
    conf.setJobName("big");
    conf.writeXml(System.out);
  }
}
