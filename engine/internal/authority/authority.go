// Package authority makes the certificates under which Preflight answers at a real address.
// Its key lives only in memory, and its certificate is installed nowhere: each agent is told of it.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"sync"
	"time"
)

// An Authority is the CA of one run.
type Authority struct {
	certificate  *x509.Certificate
	key, hostKey *ecdsa.PrivateKey
	hosts        sync.Map // certificates, by name
}

// New makes a CA.
func New() (a *Authority, err error) {
	a = &Authority{}
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if a.hostKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	own := template("Preflight run " + rand.Text()[:8])
	own.IsCA, own.MaxPathLenZero, own.KeyUsage = true, true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, own, own, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.certificate, err = x509.ParseCertificate(der)
	return a, err
}

func template(name string) *x509.Certificate {
	const longestRun = 300 * 24 * time.Hour // Apple's clients refuse much more
	now := time.Now()
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(longestRun), BasicConstraintsValid: true}
}

// For returns a certificate for a host's name or address.
func (a *Authority) For(host string) (*tls.Certificate, error) {
	if known, ok := a.hosts.Load(host); ok {
		return known.(*tls.Certificate), nil
	}
	leaf := template("Preflight")
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if address := net.ParseIP(host); address != nil {
		leaf.IPAddresses = []net.IP{address}
	} else {
		leaf.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.certificate, a.hostKey.Public(), a.key)
	if err != nil {
		return nil, err
	}
	certificate := &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.hostKey}
	a.hosts.Store(host, certificate)
	return certificate, nil
}

// SystemBundles returns the places where systems keep their roots as one file.
func SystemBundles() []string {
	return []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	}
}

// Bundle returns the CA's certificate, followed by the roots that the hosts which are let through need: the user's own, or the system's.
func (a *Authority) Bundle(usersOwn string) []byte {
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
	for _, path := range append([]string{usersOwn}, SystemBundles()...) {
		if roots, err := os.ReadFile(path); err == nil {
			return append(bundle, roots...)
		}
	}
	return bundle
}
