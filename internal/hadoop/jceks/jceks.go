// Package jceks reads the secrets in a Java key store, as `hadoop credential create` writes them.
package jceks

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"
)

var (
	ErrPassword = errors.New("its password is another one, or it is damaged")
	errFormat   = errors.New("it is not a JCEKS store")
)

// Find returns the secret under an alias, in any letter case.
func Find(store []byte, password, alias string) (secret string, found bool, err error) {
	const magic, privateKey, certificate, secretKey = "\xce\xce\xce\xce\x00\x00\x00\x02", 1, 2, 3
	if !bytes.HasPrefix(store, []byte(magic)) || len(store) < len(magic)+sha1.Size {
		return "", false, errFormat
	}
	content := store[:len(store)-sha1.Size]
	sum := store[len(store)-sha1.Size:]
	wide, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(password)))
	if sha1.Sum(slices.Concat(wide, []byte("Mighty Aphrodite"), content)) != [sha1.Size]byte(sum) {
		return "", false, ErrPassword
	}
	in := &input{rest: content[len(magic):]}
	for left := in.number(4); left > 0 && !in.failed; left-- {
		kind, name, _ := in.number(4), in.text(), in.take(8)
		certificates := 1
		switch kind {
		case secretKey:
			if sealed := in.serialised(); name == strings.ToLower(alias) {
				secret, err = unseal(sealed, password)
				return secret, err == nil, err
			}
			certificates = 0
		case privateKey:
			in.take(in.number(4))
			certificates = in.number(4)
		case certificate:
		default:
			return "", false, errFormat
		}
		for ; certificates > 0 && !in.failed; certificates-- {
			in.text()
			in.take(in.number(4))
		}
	}
	if in.failed {
		return "", false, errFormat
	}
	return "", false, nil
}

// unseal undoes PBEWithMD5AndTripleDES.
func unseal(sealed map[string][]byte, password string) (string, error) {
	const mostRounds = 5_000_000 // Java's own limit
	var parameters struct {
		Salt   []byte
		Rounds int
	}
	content := sealed["encryptedContent"]
	if _, err := asn1.Unmarshal(sealed["encodedParams"], &parameters); err != nil || len(parameters.Salt) != 8 || parameters.Rounds < 1 ||
		parameters.Rounds > mostRounds || len(content) == 0 || len(content)%des.BlockSize != 0 {
		return "", errFormat
	}
	if bytes.Equal(parameters.Salt[:4], parameters.Salt[4:]) {
		slices.Reverse(parameters.Salt[:4])
	}
	var derived []byte
	for half := range slices.Chunk(parameters.Salt, 4) {
		for range parameters.Rounds {
			sum := md5.Sum(append(half[:len(half):len(half)], password...))
			half = sum[:]
		}
		derived = append(derived, half...)
	}
	block, err := des.NewTripleDESCipher(derived[:24])
	if err != nil {
		return "", err
	}
	plain := make([]byte, len(content))
	cipher.NewCBCDecrypter(block, derived[24:]).CryptBlocks(plain, content)
	in := &input{rest: plain}
	if key := in.serialised()["key"]; !in.failed && key != nil {
		return string(key), nil
	}
	return "", ErrPassword
}
