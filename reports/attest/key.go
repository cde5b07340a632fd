package attest

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxKeyFile  = 64 << 10
	makePrivate = "make one with: openssl genpkey -algorithm ed25519 -out key.pem"
	makePublic  = "make the public half with: openssl pkey -in key.pem -pubout -out public.pem"
)

// ReadPrivateKey reads an Ed25519 key from a PKCS#8 PEM file.
func ReadPrivateKey(path string) (ed25519.PrivateKey, error) {
	return readKey[ed25519.PrivateKey](path, "PRIVATE KEY", x509.ParsePKCS8PrivateKey, map[string]string{
		"PUBLIC KEY":            "is a public key; signing needs the private half",
		"ENCRYPTED PRIVATE KEY": "is encrypted; decrypt it with: openssl pkey -in encrypted.pem -out key.pem",
	})
}

// ReadPublicKey reads an Ed25519 key from a PKIX PEM file.
func ReadPublicKey(path string) (ed25519.PublicKey, error) {
	return readKey[ed25519.PublicKey](path, "PUBLIC KEY", x509.ParsePKIXPublicKey, map[string]string{
		"PRIVATE KEY":           "is a private key; " + makePublic,
		"ENCRYPTED PRIVATE KEY": "is an encrypted private key; " + makePublic,
	})
}

// readKey reads a PEM key. Mistakes maps the PEM label of a wrong kind of key to its error message.
func readKey[K any](path, label string, parse func([]byte) (any, error), mistakes map[string]string) (none K, err error) {
	data, err := readText(path, maxKeyFile)
	if err != nil {
		return none, fmt.Errorf("cannot read the key: %w", err)
	}
	block, _ := pem.Decode(data)
	switch {
	case block == nil:
		return none, fmt.Errorf("%s is not a PEM key; %s", path, makePrivate)
	case mistakes[block.Type] != "":
		return none, fmt.Errorf("%s %s", path, mistakes[block.Type])
	case block.Type != label:
		return none, fmt.Errorf("%s is marked %q, and is not an Ed25519 %q; %s", path, block.Type, label, makePrivate)
	}
	parsed, err := parse(block.Bytes)
	if err != nil {
		return none, fmt.Errorf("%s is damaged, or is not an Ed25519 key; %s", path, makePrivate)
	}
	key, ok := parsed.(K)
	if !ok {
		return none, fmt.Errorf("%s is not an Ed25519 key, the only kind that Preflight uses; %s", path, makePrivate)
	}
	return key, nil
}

func readText(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is over the limit of %d KiB", path, limit>>10)
	}
	return data, err
}

type verifier ed25519.PublicKey

func (v verifier) Public() crypto.PublicKey { return ed25519.PublicKey(v) }

func (v verifier) KeyID() (string, error) { return dsse.SHA256KeyID(v.Public()) }

func (v verifier) Verify(_ context.Context, data, signature []byte) error {
	if !ed25519.Verify(ed25519.PublicKey(v), data, signature) {
		return errors.New("the signature does not match")
	}
	return nil
}

type signer ed25519.PrivateKey

func (s signer) KeyID() (string, error) { return dsse.SHA256KeyID(ed25519.PrivateKey(s).Public()) }

func (s signer) Sign(_ context.Context, data []byte) ([]byte, error) {
	return ed25519.Sign(ed25519.PrivateKey(s), data), nil
}
