package understudy.plugin;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Scanner;

/** Reads the data files in the plugin's jar. */
final class Resources {
  private Resources() {}

  static String read(String name) {
    try (InputStream stream = Resources.class.getResourceAsStream(name);
        Scanner scanner = new Scanner(stream, "UTF-8")) {
      return scanner.useDelimiter("\\A").next();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
