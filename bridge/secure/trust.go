package secure

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"understudy/conf"
)

// jksMagic tells the two kinds of store apart, as Java does whatever type is declared.
const jksMagic = "\xfe\xed\xfe\xed"

// trustedRoots returns Understudy's own authorities, or else those of Hadoop's
// clients, or else nil for the system's.
func trustedRoots(config *conf.Config) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if file, _ := config.Lookup(conf.CAFileKey); file != "" {
		text, err := os.ReadFile(file)
		if err == nil && !roots.AppendCertsFromPEM(bytes.TrimPrefix(text, []byte("\ufeff"))) {
			err = fmt.Errorf("%s holds no PEM certificate", file)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", conf.CAFileKey, err)
		}
		return roots, nil
	}
	const advice = "; or name the cluster's certificate authority in " + conf.CAFileKey
	file, password, err := config.TrustStore()
	if err != nil {
		return nil, fmt.Errorf("cannot find Hadoop's trust store: %w"+advice, err)
	}
	if file == "" {
		return nil, nil
	}
	certificates, err := readTrustStore(file, password)
	if err != nil {
		return nil, fmt.Errorf("cannot read Hadoop's trust store %s: %w: check its location and password in ssl-client.xml"+advice, file, err)
	}
	for _, certificate := range certificates {
		roots.AddCert(certificate)
	}
	return roots, nil
}

func readTrustStore(file, password string) ([]*x509.Certificate, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, errors.Unwrap(err) // without a second copy of the path
	}
	if !bytes.HasPrefix(data, []byte(jksMagic)) {
		return pkcs12.DecodeTrustStore(data, password)
	}
	store := keystore.New()
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	for _, alias := range store.Aliases() {
		// A store may also hold keys, and old certificates that Go cannot parse.
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			if certificate, err := x509.ParseCertificate(entry.Certificate.Content); err == nil {
				certificates = append(certificates, certificate)
			}
		}
	}
	return certificates, nil
}
