package driver

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"

	"example.com/aztoken/internal/engine"
)

// loadKey uses a module of its own, since a tenant's password can take seconds to derive a key from.
func loadKey(keyFile []byte) outcome {
	return outcome{"key": json.RawMessage(inOwnModule(keyFile, (*engine.Module).Xload_key))}
}

func sign(w *work) outcome {
	defer clear(w.PKCS1)
	var signature []byte
	digest := sha256.Sum256(w.Bytes)
	key, err := x509.ParsePKCS1PrivateKey(w.PKCS1)
	if err == nil && w.IsPSS {
		signature, err = rsa.SignPSS(rand.Reader, key, crypto.SHA256, digest[:], &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthEqualsHash})
	} else if err == nil {
		signature, err = rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	}
	if err != nil {
		return outcome{"cannot_sign": err.Error()}
	}
	return outcome{"bytes": signature}
}
