package link

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Fingerprint is what a job's configuration must hold for its plugin to trust the certificate.
func Fingerprint(certificate tls.Certificate) string { return fingerprint(certificate.Certificate[0]) }

func fingerprint(der []byte) string {
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:])
}

// LoadCertificate reads a PEM file that holds a certificate and its key.
func LoadCertificate(path string) (tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return certificate, fmt.Errorf("cannot read the link's certificate and key from %s: %w", path, err)
	}
	return certificate, nil
}

// EnsureCertificate is LoadCertificate, but first makes the file if there is none.
func EnsureCertificate(path string) (tls.Certificate, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := writeCertificate(path); err != nil {
			return tls.Certificate{}, fmt.Errorf("cannot make the link's certificate: %w", err)
		}
	}
	return LoadCertificate(path)
}

func writeCertificate(path string) error {
	text, err := newCertificate()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".link-*") // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	// Unlike a rename, this keeps a certificate that another process has just made.
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// newCertificate signs itself, since plugins trust its fingerprint and not its issuer or dates.
func newCertificate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Understudy link"},
		NotBefore: time.Now(),
		NotAfter:  time.Now().AddDate(30, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}
