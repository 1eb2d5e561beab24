package understudy.plugin;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.charset.StandardCharsets;

/** Length-prefixed frames over a pair of streams. */
final class Frames {
  /** The daemon's frames are all small. */
  private static final int MAX_INCOMING = 4096;

  /** At three bytes each, this many characters fit a string's 16-bit length. */
  private static final int MAX_CHARACTERS = 4096;

  private final DataInputStream in;
  private final DataOutputStream out;
  private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
  private final DataOutputStream body = new DataOutputStream(pending);

  Frames(InputStream in, OutputStream out) {
    this.in = new DataInputStream(new BufferedInputStream(in));
    this.out = new DataOutputStream(new BufferedOutputStream(out, 1 << 16));
  }

  /** Ends the frame before, and returns the stream for this one's fields. */
  DataOutputStream begin(int type) throws IOException {
    end();
    body.writeByte(type);
    return body;
  }

  void writeString(String text) throws IOException {
    byte[] bytes = Text.cut(text, MAX_CHARACTERS).getBytes(StandardCharsets.UTF_8);
    body.writeShort(bytes.length);
    body.write(bytes);
  }

  void flush() throws IOException {
    end();
    out.flush();
  }

  /** Returns the next frame, whose first byte is its type. */
  DataInputStream read() throws IOException {
    int length = in.readInt();
    if (length < 1 || length > MAX_INCOMING) {
      throw new ProtocolException("a frame of " + length + " bytes: is this an Understudy daemon?");
    }
    byte[] frame = new byte[length];
    in.readFully(frame);
    return new DataInputStream(new ByteArrayInputStream(frame));
  }

  static String readString(DataInputStream frame) throws IOException {
    byte[] bytes = new byte[frame.readUnsignedShort()];
    frame.readFully(bytes);
    return Text.oneLine(new String(bytes, StandardCharsets.UTF_8));
  }

  private void end() throws IOException {
    if (pending.size() > 0) {
      out.writeInt(pending.size());
      pending.writeTo(out);
      pending.reset();
    }
  }
}
