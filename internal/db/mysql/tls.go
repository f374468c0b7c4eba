package mysql

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"sqoop/internal/db"
)

// Connector/J's names for what sslMode asks.
const (
	tlsDisabled       = "DISABLED"
	tlsPreferred      = "PREFERRED"
	tlsRequired       = "REQUIRED"
	tlsVerifyCA       = "VERIFY_CA"
	tlsVerifyIdentity = "VERIFY_IDENTITY"
)

// tlsWish is the TLS that a URL asks for.
type tlsWish struct {
	mode string
	// roots is nil for the system's.
	roots  *x509.CertPool
	client []tls.Certificate
	// expected is set for useSSL=true, which Connector/J lets fall back to plain text.
	expected bool
	warning  sync.Once
}

func readTLS(params *db.Params) *tlsWish {
	wish := &tlsWish{mode: tlsMode(params), expected: params.Bool("useSSL", false)}
	if wish.mode == tlsDisabled {
		return wish
	}
	if name := params.Param("trustCertificateKeyStoreUrl", "serverSslCert"); name != "" {
		roots, err := readRoots(name, params.Param("trustCertificateKeyStorePassword"))
		wish.roots = roots
		if err != nil {
			params.Fail(fmt.Errorf("cannot read the trusted certificates: %w", err))
		}
	}
	if name := params.Param("clientCertificateKeyStoreUrl"); name != "" {
		certificate, err := readClientCertificate(name, params.Param("clientCertificateKeyStorePassword"))
		wish.client = []tls.Certificate{certificate}
		if err != nil {
			params.Fail(fmt.Errorf("cannot read the client certificate %s: %w", name, err))
		}
	}
	return wish
}

// tlsMode reads the parameters of both Connector/J and MariaDB's driver. Only the first tries TLS unasked.
func tlsMode(params *db.Params) string {
	mariaDBNames := map[string]string{"disable": tlsDisabled, "trust": tlsRequired, "verify-full": tlsVerifyIdentity}
	mode := params.Choice("sslMode", tlsDisabled, tlsPreferred, tlsRequired, tlsVerifyCA, tlsVerifyIdentity, "disable", "trust", "verify-full")
	isMariaDB := params.Scheme == "mariadb"
	switch {
	case mariaDBNames[mode] != "":
		return mariaDBNames[mode]
	case mode != "":
		return mode
	case !params.Bool("useSSL", !isMariaDB):
		return tlsDisabled
	case params.Bool("trustServerCertificate", false):
		return tlsRequired
	case params.Bool("verifyServerCertificate", false), params.Bool("disableSslHostnameVerification", false):
		return tlsVerifyCA
	case isMariaDB, params.Has("serverSslCert"):
		return tlsVerifyIdentity
	case params.Bool("requireSSL", false):
		return tlsRequired
	default:
		return tlsPreferred
	}
}

// config returns the settings for one host, and calls secured if TLS is in fact used.
func (w *tlsWish) config(host string, secured func()) *tls.Config {
	if w.mode == tlsDisabled {
		return nil
	}
	return &tls.Config{
		ServerName:         host,
		RootCAs:            w.roots,
		Certificates:       w.client,
		InsecureSkipVerify: w.mode != tlsVerifyIdentity, //nolint:gosec // as the URL asks; VERIFY_CA is checked below
		VerifyConnection: func(state tls.ConnectionState) error {
			secured()
			if w.mode != tlsVerifyCA {
				return nil
			}
			options := x509.VerifyOptions{Roots: w.roots, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		},
	}
}

func readStore(name string) ([]byte, error) { return os.ReadFile(strings.TrimPrefix(name, "file:")) }

func isJKS(content []byte) bool { return bytes.HasPrefix(content, []byte{0xfe, 0xed, 0xfe, 0xed}) }

// readRoots reads PEM, or one of Java's two kinds of store.
func readRoots(name, password string) (*x509.CertPool, error) {
	content, err := readStore(name)
	pool := x509.NewCertPool()
	if err != nil || pool.AppendCertsFromPEM(content) {
		return pool, err
	}
	if !isJKS(content) {
		certificates, err := pkcs12.DecodeTrustStore(content, password)
		for _, certificate := range certificates {
			pool.AddCert(certificate)
		}
		return pool, err
	}
	store := keystore.New()
	if err := store.Load(bytes.NewReader(content), []byte(password)); err != nil {
		return nil, fmt.Errorf("%w; check trustCertificateKeyStorePassword", err)
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			certificate, err := x509.ParseCertificate(entry.Certificate.Content)
			if err != nil {
				return nil, err
			}
			pool.AddCert(certificate)
		}
	}
	return pool, nil
}

func readClientCertificate(name, password string) (certificate tls.Certificate, err error) {
	content, err := readStore(name)
	if err != nil {
		return certificate, err
	}
	if !isJKS(content) {
		key, leaf, chain, err := pkcs12.DecodeChain(content, password)
		if err != nil {
			return certificate, err
		}
		for _, link := range append([]*x509.Certificate{leaf}, chain...) {
			certificate.Certificate = append(certificate.Certificate, link.Raw)
		}
		certificate.PrivateKey = key
		return certificate, nil
	}
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(content), []byte(password)); err != nil {
		return certificate, err
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetPrivateKeyEntry(alias, []byte(password)); err == nil {
			for _, link := range entry.CertificateChain {
				certificate.Certificate = append(certificate.Certificate, link.Content)
			}
			certificate.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
			return certificate, err
		}
	}
	return certificate, errors.New("it holds no key that clientCertificateKeyStorePassword opens")
}
