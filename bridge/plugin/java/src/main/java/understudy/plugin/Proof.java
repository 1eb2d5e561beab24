package understudy.plugin;

import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Two empty folders, one in the other, whose owner shows the daemon who runs this AM. One would not
 * do: anyone who can write beside a user's file can rename it.
 */
final class Proof implements Closeable {
  private static final FsPermission ONLY_OWNER_WRITES = new FsPermission("755");

  private final FileSystem files;
  private final Path inner;

  Proof(JobFacts facts, String dir, String nonce) throws IOException {
    if (!dir.matches("/(?!/)[^:]*") || !nonce.matches("[A-Z2-7]{26,64}")) {
      throw new ProtocolException("a malformed challenge");
    }
    files = FileSystem.get(facts.conf); // the AM's own, from the cache: never closed here
    inner = new Path(new Path(dir, ".understudy-" + facts.job.getID() + "-" + nonce), nonce);
  }

  void make() throws IOException {
    // This form of the call overrides the job's umask.
    FileSystem.mkdirs(files, inner.getParent(), ONLY_OWNER_WRITES);
    files.mkdirs(inner);
  }

  @Override
  public void close() throws IOException {
    files.delete(inner, false);
    files.delete(inner.getParent(), false);
  }
}
