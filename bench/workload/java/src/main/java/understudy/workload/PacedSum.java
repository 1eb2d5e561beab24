package understudy.workload;

import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Sums the values of each key in lines of "key value padding", at the pace of a {@link Pacer}. */
public final class PacedSum extends Configured implements Tool {
  /** Submits the job for an input and an output folder, prints its id, and does not wait. */
  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new PacedSum(), args));
  }

  @Override
  public int run(String[] args) throws IOException, InterruptedException, ClassNotFoundException {
    Job job = Job.getInstance(getConf());
    job.setJarByClass(PacedSum.class);
    job.setInputFormatClass(TextInputFormat.class);
    job.setMapperClass(Parse.class);
    job.setReducerClass(Sum.class);
    job.setOutputKeyClass(IntWritable.class);
    job.setOutputValueClass(LongWritable.class);
    if (getConf().get(Job.OUTPUT_FORMAT_CLASS_ATTR) == null) {
      job.setOutputFormatClass(TextOutputFormat.class);
    }
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    job.submit();
    System.out.println("submitted " + job.getJobID());
    return 0;
  }

  static final class Parse extends Mapper<LongWritable, Text, IntWritable, LongWritable> {
    private Pacer pacer;

    @Override
    protected void setup(Context context) {
      pacer = new Pacer(context);
    }

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      pacer.spendOneRecord();
      String[] fields = line.toString().split(" ", 3);
      context.write(
          new IntWritable(Integer.parseInt(fields[0])),
          new LongWritable(Long.parseLong(fields[1])));
    }
  }

  static final class Sum extends Reducer<IntWritable, LongWritable, IntWritable, LongWritable> {
    private Pacer pacer;

    @Override
    protected void setup(Context context) {
      pacer = new Pacer(context);
    }

    @Override
    protected void reduce(IntWritable key, Iterable<LongWritable> values, Context context)
        throws IOException, InterruptedException {
      long sum = 0;
      for (LongWritable value : values) {
        pacer.spendOneRecord();
        sum += value.get();
      }
      context.write(key, new LongWritable(sum));
    }
  }
}
