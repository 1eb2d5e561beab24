package understudy.plugin;

/** Makes other people's text fit for a frame or a log line. */
final class Text {
  private Text() {}

  static String cut(String text, int most) {
    return text.length() <= most ? text : text.substring(0, most);
  }

  static String oneLine(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }
}
