package understudy.plugin;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.mapreduce.v2.api.records.Phase;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;

/** The plugin's side of one connection, as docs/protocol.md lays it down. */
final class Protocol {
  /** The daemon's answer to a batch. */
  static final class Reply {
    final List<Request> requests = new ArrayList<>();
    long leaseMillis;
  }

  private static final int VERSION = 1;

  private static final int HELLO = 1;
  private static final int SIZES = 2;
  private static final int HOST = 3;
  private static final int REPORT = 4;
  private static final int ANSWER = 5;
  private static final int TICK = 6;
  private static final int PROOF = 7;
  private static final int WELCOME = 65;
  private static final int REFUSAL = 66;
  private static final int REQUEST = 67;
  private static final int LEASE = 68;
  private static final int CHALLENGE = 69;

  private static final int SIZES_PER_FRAME = 4096;
  private static final int MAX_REQUESTS = 10_000;
  private static final int MAX_REASON = 200;
  private static final long MAX_LEASE_MILLIS = 60_000;

  private static final List<Phase> STAGES =
      Arrays.asList(
          Phase.STARTING, Phase.MAP, Phase.SHUFFLE, Phase.SORT, Phase.REDUCE, Phase.CLEANUP);

  private final Frames frames;
  private final Map<String, Integer> hosts = new HashMap<>();

  Protocol(Frames frames) {
    this.frames = frames;
  }

  /** Introduces the job, and throws if the daemon will not have it. Sizes may be empty. */
  void greet(JobFacts facts, long batchMillis, long[] sizes) throws IOException {
    DataOutputStream hello = frames.begin(HELLO);
    hello.writeShort(VERSION);
    frames.writeString(facts.job.getID().toString());
    frames.writeString(facts.job.getUserName());
    frames.writeString(facts.job.getName());
    hello.writeInt((int) batchMillis);
    for (TaskType type : JobFacts.TYPES) {
      Levels.Decision level = facts.level(type);
      hello.writeInt(facts.tasks(type));
      hello.writeByte(level.level.ordinal());
      frames.writeString(level.cause);
      frames.writeString(level.text);
    }
    hello.writeBoolean(sizes.length > 0);
    Map<String, String> settings = sharedSettings(facts);
    hello.writeShort(settings.size());
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      frames.writeString(setting.getKey());
      frames.writeString(setting.getValue());
    }
    frames.flush();
    awaitWelcome(facts);

    for (int from = 0; from < sizes.length; from += SIZES_PER_FRAME) {
      DataOutputStream frame = frames.begin(SIZES);
      for (int i = from; i < Math.min(sizes.length, from + SIZES_PER_FRAME); i++) {
        frame.writeLong(sizes[i]);
      }
    }
  }

  void send(Report report) throws IOException {
    int host = hostNumber(report.host);
    DataOutputStream frame = frames.begin(REPORT);
    writeAttempt(frame, report.type, report.task, report.number);
    frame.writeByte(report.state.ordinal());
    frame.writeByte(Math.max(0, STAGES.indexOf(report.stage)));
    frame.writeBoolean(report.backup);
    frame.writeInt(host);
    frame.writeFloat(report.progress);
    frame.writeLong(report.requested);
    frame.writeLong(report.start);
    frame.writeLong(report.at);
    frame.writeLong(report.bytes);
    frame.writeLong(report.records);
    frame.writeLong(report.written);
  }

  void answer(Request request) throws IOException {
    DataOutputStream frame = frames.begin(ANSWER);
    writeAttempt(frame, request.type, request.task, request.attempt);
    frame.writeByte(request.action.ordinal());
    frame.writeByte((request.outcome == null ? Request.Outcome.STALE : request.outcome).ordinal());
  }

  /** Ends a batch and waits for the reply. */
  Reply tick(long now) throws IOException {
    frames.begin(TICK).writeLong(now);
    frames.flush();
    Reply reply = new Reply();
    while (true) {
      DataInputStream frame = frames.read();
      int type = readType(frame);
      if (type == LEASE) {
        reply.leaseMillis = Math.min(MAX_LEASE_MILLIS, frame.readInt());
        return reply;
      }
      if (type != REQUEST) {
        throw new ProtocolException("an unexpected frame of type " + type);
      }
      if (reply.requests.size() == MAX_REQUESTS) {
        throw new ProtocolException("more than " + MAX_REQUESTS + " requests in one reply");
      }
      reply.requests.add(readRequest(frame));
    }
  }

  private void awaitWelcome(JobFacts facts) throws IOException {
    DataInputStream frame = frames.read();
    int type = readType(frame);
    if (type == CHALLENGE) {
      try (Proof proof = new Proof(facts, Frames.readString(frame), Frames.readString(frame))) {
        proof.make();
        frames.begin(PROOF);
        frames.flush();
        frame = frames.read();
      }
      type = readType(frame);
    }
    if (type != WELCOME) {
      throw new ProtocolException("no welcome: is this an Understudy daemon?");
    }
    int version = frame.readUnsignedShort();
    if (version != VERSION) {
      throw new ProtocolException(
          "the daemon speaks protocol version " + version + " and the plugin " + VERSION);
    }
  }

  private static int readType(DataInputStream frame) throws IOException {
    int type = frame.readUnsignedByte();
    if (type == REFUSAL) {
      throw new ProtocolException("the daemon refused the link: " + Frames.readString(frame));
    }
    return type;
  }

  private static Request readRequest(DataInputStream frame) throws IOException {
    TaskType type = pick(JobFacts.TYPES, frame.readUnsignedByte());
    int task = frame.readInt();
    int attempt = frame.readInt();
    Request.Action action = pick(Arrays.asList(Request.Action.values()), frame.readUnsignedByte());
    int clusterNodes = frame.readInt();
    String reason = Text.cut(Frames.readString(frame), MAX_REASON);
    return new Request(action, type, task, attempt, clusterNodes, reason);
  }

  private static <T> T pick(List<T> values, int code) throws ProtocolException {
    if (code >= values.size()) {
      throw new ProtocolException("a request with the code " + code + " for one of " + values);
    }
    return values.get(code);
  }

  private static void writeAttempt(DataOutputStream frame, TaskType type, int task, int number)
      throws IOException {
    frame.writeByte(JobFacts.TYPES.indexOf(type));
    frame.writeInt(task);
    frame.writeInt(number);
  }

  private int hostNumber(String host) throws IOException {
    if (host == null) {
      return 0;
    }
    if (!hosts.containsKey(host)) {
      hosts.put(host, hosts.size() + 1);
      frames.begin(HOST);
      frames.writeString(host);
    }
    return hosts.get(host);
  }

  /** A job's configuration can hold passwords, so only listed keys leave the AM. */
  private static Map<String, String> sharedSettings(JobFacts facts) {
    Map<String, String> settings = new LinkedHashMap<>();
    for (String key : Resources.read("shared.keys").split("\\s+")) {
      // An ACL that starts with a space names groups, not users.
      boolean isAcl = key.equals("mapreduce.job.acl-view-job");
      String value = isAcl ? facts.conf.get(key) : facts.conf.getTrimmed(key);
      if (value != null) {
        settings.put(key, value);
      }
    }
    return settings;
  }
}
