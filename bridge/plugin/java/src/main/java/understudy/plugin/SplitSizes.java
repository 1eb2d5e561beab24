package understudy.plugin;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TypeConverter;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.split.SplitMetaInfoReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the maps' input sizes from the copy of the split list in the AM's working folder. */
final class SplitSizes {
  private static final Logger LOG = LoggerFactory.getLogger(SplitSizes.class);

  private SplitSizes() {}

  /** Returns each map's bytes, or nothing if they cannot be read. */
  static long[] read(JobFacts facts) {
    try {
      TaskSplitMetaInfo[] splits =
          SplitMetaInfoReader.readSplitMetaInfo(
              TypeConverter.fromYarn(facts.job.getID()),
              FileSystem.getLocal(facts.conf).getRaw(),
              facts.conf,
              new Path(new File(MRJobConfig.JOB_SUBMIT_DIR).getAbsoluteFile().toURI()));
      if (splits.length != facts.job.getTotalMaps()) {
        throw new IOException(splits.length + " splits for " + facts.job.getTotalMaps() + " maps");
      }
      return Arrays.stream(splits).mapToLong(TaskSplitMetaInfo::getInputDataLength).toArray();
    } catch (IOException | RuntimeException e) {
      LOG.warn("Understudy: going on without the maps' input sizes: {}", e.toString());
      return new long[0];
    }
  }
}
