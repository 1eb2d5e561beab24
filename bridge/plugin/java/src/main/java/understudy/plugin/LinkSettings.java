package understudy.plugin;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;

/** Where the daemons are, how to know them, and how often to report to them. */
final class LinkSettings {
  static final String FINGERPRINTS = "understudy.plugin.fingerprints";

  private static final String DAEMONS = "understudy.plugin.daemons";
  private static final String BATCH_INTERVAL = "understudy.plugin.batch-interval";
  private static final Pattern ADDRESS = Pattern.compile("([^/]+):([0-9]{1,5})");

  /** Unresolved, so that each connection looks the name up afresh, off the dispatcher. */
  final List<InetSocketAddress> daemons = new ArrayList<>();

  /** Of the certificates to trust: SHA-256, in lower-case hexadecimal. */
  final List<String> fingerprints = new ArrayList<>();

  final long batchMillis;

  /** Throws IllegalArgumentException, naming the key, for a bad value. */
  LinkSettings(Configuration conf) {
    for (String address : split(conf.get(DAEMONS, "127.0.0.1:8765"))) {
      daemons.add(parseAddress(address));
    }
    for (String fingerprint : split(conf.get(FINGERPRINTS, ""))) {
      fingerprints.add(parseFingerprint(fingerprint));
    }
    String expected = "a duration from 100ms to 60s";
    try {
      batchMillis = conf.getTimeDuration(BATCH_INTERVAL, 1000, TimeUnit.MILLISECONDS);
    } catch (NumberFormatException e) {
      throw bad(BATCH_INTERVAL, conf.get(BATCH_INTERVAL), expected);
    }
    if (batchMillis < 100 || batchMillis > 60_000) {
      throw bad(BATCH_INTERVAL, conf.get(BATCH_INTERVAL), expected);
    }
  }

  /** An empty list gives one empty entry, which is then refused. */
  private static String[] split(String list) {
    return list.replace(',', ' ').trim().split("\\s+");
  }

  private static String parseFingerprint(String text) {
    String digits = text.replace(":", "").toLowerCase(Locale.ROOT);
    if (!digits.matches("[0-9a-f]{64}")) {
      throw bad(FINGERPRINTS, text, "the fingerprint that `understudy setup` prints");
    }
    return digits;
  }

  private static InetSocketAddress parseAddress(String address) {
    Matcher parts = ADDRESS.matcher(address);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
      throw bad(DAEMONS, address, "host:port");
    }
    return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
  }

  private static IllegalArgumentException bad(String key, String value, String expected) {
    return new IllegalArgumentException(
        key + " has \"" + Text.oneLine(value) + "\", where " + expected + " was expected");
  }
}
