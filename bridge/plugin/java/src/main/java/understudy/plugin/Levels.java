package understudy.plugin;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;

/** Follows levels.rules, which describes its own format, for one phase of a job. */
final class Levels {
  /** How far a phase can bear running twice. The order is the protocol's. */
  enum Level {
    NONE,
    CAUTIOUS,
    FULL
  }

  /** A phase's level, and why. */
  static final class Decision {
    final Level level;
    final String cause;
    final String text;

    Decision(Level level, String cause, String text) {
      this.level = level;
      this.cause = cause;
      this.text = text;
    }
  }

  private static final int MAX_QUOTED = 300;
  private static final Pattern LIST_NAME = Pattern.compile("@([a-z-]+)");
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{([a-z]+)\\}");

  private final Configuration conf;
  private final SortedSet<String> keys = new TreeSet<>();
  private final Map<String, String> lists = new HashMap<>();
  private final Map<String, String> variables = new HashMap<>();

  private Levels(Configuration conf) {
    this.conf = conf;
    conf.forEach(entry -> keys.add(entry.getKey()));
  }

  static Decision of(Configuration conf, boolean isMap, boolean hasReduces) {
    try {
      Levels levels = new Levels(conf);
      levels.variables.put("phase", isMap ? "map" : "reduce");
      levels.variables.put("role", isMap && hasReduces ? "shuffle" : "output");
      return levels.decide();
    } catch (RuntimeException e) {
      return new Decision(Level.NONE, "unreadable", "the job's settings cannot be read: " + e);
    }
  }

  private Decision decide() {
    for (String line : Resources.read("levels.rules").replaceAll("\r?\n[ \t]+", " ").split("\n")) {
      String[] parts = line.trim().split(" : ", 2);
      List<String> words = Arrays.asList(parts[0].split("\\s+"));
      String verb = words.get(0);
      if (verb.isEmpty() || verb.startsWith("#")) {
        continue;
      }
      String name = words.get(1);
      List<String> rest = words.subList(2, words.size());
      if (verb.equals("list")) {
        lists.put(name, "(?:" + replace(LIST_NAME, String.join("|", rest), lists::get) + ")");
      } else if (rest.stream().allMatch(this::holds)) {
        if (!verb.equals("let")) {
          return new Decision(Level.valueOf(verb.toUpperCase(Locale.ROOT)), name, fill(parts[1]));
        }
        variables.put(name, variable("match"));
      }
    }
    throw new IllegalStateException("levels.rules must end with a rule that has no condition");
  }

  private boolean holds(String condition) {
    String[] parts = condition.split("!?~", 2);
    boolean negated = condition.charAt(parts[0].length()) == '!';
    Pattern pattern = Pattern.compile("(?is)" + replace(LIST_NAME, parts[1], lists::get));
    for (String value : values(parts[0])) {
      Matcher matcher = pattern.matcher(value);
      boolean matches = matcher.matches();
      variables.put("match", matches && matcher.groupCount() > 0 ? matcher.group(1) : value);
      if (matches != negated) {
        return true;
      }
    }
    return false;
  }

  private List<String> values(String subject) {
    if (subject.startsWith("$")) {
      return Collections.singletonList(variable(subject.substring(1)));
    }
    String[] ends = subject.split("\\*", 2);
    if (ends.length == 1) {
      return Collections.singletonList(conf.getTrimmed(fill(subject), ""));
    }
    List<String> values = new ArrayList<>();
    for (String key : keys) {
      if (key.startsWith(ends[0]) && key.substring(ends[0].length()).endsWith(ends[1])) {
        values.add(conf.getTrimmed(key, ""));
      }
    }
    return values;
  }

  private String variable(String name) {
    return variables.getOrDefault(name, "");
  }

  private String fill(String text) {
    return replace(PLACEHOLDER, text, name -> Text.cut(variable(name), MAX_QUOTED));
  }

  private static String replace(Pattern pattern, String text, Function<String, String> valueOf) {
    StringBuffer result = new StringBuffer();
    Matcher matcher = pattern.matcher(text);
    while (matcher.find()) {
      matcher.appendReplacement(result, Matcher.quoteReplacement(valueOf.apply(matcher.group(1))));
    }
    return matcher.appendTail(result).toString();
  }
}
