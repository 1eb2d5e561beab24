package understudy.plugin;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;

/** Feeds the plugin's decoder damaged replies. Anything but an IOException ends it. */
final class FuzzReplies {
  private FuzzReplies() {}

  public static void main(String[] args) throws IOException {
    byte[] sound = soundReply();
    Random random = new Random(1);
    int accepted = 0;
    int refused = 0;
    for (int round = 0; round < 50_000; round++) {
      byte[] input = Arrays.copyOf(sound, sound.length - random.nextInt(4) / 3 * random.nextInt(60));
      for (int damage = random.nextInt(4); damage > 0; damage--) {
        input[random.nextInt(input.length)] = (byte) random.nextInt();
      }
      try {
        Frames frames = new Frames(new ByteArrayInputStream(input), new ByteArrayOutputStream());
        check(new Protocol(frames).tick(0));
        accepted++;
      } catch (IOException expected) {
        refused++;
      }
    }
    System.out.println(accepted + " " + refused);
  }

  private static void check(Protocol.Reply reply) {
    boolean oneLine = reply.requests.stream().allMatch(request -> !request.reason.contains("\n"));
    if (reply.leaseMillis > 60_000 || !oneLine) {
      throw new AssertionError("too long a lease, or a reason that could forge a log line");
    }
  }

  private static byte[] soundReply() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Frames frames = new Frames(new ByteArrayInputStream(new byte[0]), bytes);
    for (int action = 1; action <= 3; action++) {
      DataOutputStream request = frames.begin(67);
      request.writeByte(action % 2);
      request.writeInt(7);
      request.writeInt(0);
      request.writeByte(action);
      request.writeInt(4);
      frames.writeString("it is slow");
    }
    frames.begin(68).writeInt(5000);
    frames.flush();
    return bytes.toByteArray();
  }
}
