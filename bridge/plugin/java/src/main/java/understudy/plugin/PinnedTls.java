package understudy.plugin;

import java.io.IOException;
import java.math.BigInteger;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/** Trusts a daemon by its certificate's fingerprint, which is no secret, and by nothing else. */
final class PinnedTls implements X509TrustManager {
  private final List<String> fingerprints;

  private PinnedTls(List<String> fingerprints) {
    this.fingerprints = fingerprints;
  }

  /** Shakes hands. Closing the plain socket ends the secure one, and never blocks. */
  static Socket over(Socket plain, List<String> fingerprints)
      throws IOException, GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, new TrustManager[] {new PinnedTls(fingerprints)}, null);
    SSLSocket secure =
        (SSLSocket) context.getSocketFactory().createSocket(plain, null, plain.getPort(), true);
    secure.startHandshake();
    return secure;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    byte[] sum;
    try {
      sum = MessageDigest.getInstance("SHA-256").digest(chain[0].getEncoded());
    } catch (NoSuchAlgorithmException e) {
      throw new CertificateException(e);
    }
    String fingerprint = String.format("%064x", new BigInteger(1, sum));
    if (!fingerprints.contains(fingerprint)) {
      throw new CertificateException(
          "its certificate's fingerprint "
              + fingerprint
              + " is not in "
              + LinkSettings.FINGERPRINTS);
    }
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType)
      throws CertificateException {
    throw new CertificateException("the plugin takes no connections");
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }
}
