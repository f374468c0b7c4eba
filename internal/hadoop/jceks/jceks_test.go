package jceks_test

import (
	"crypto/sha1"
	"os"
	"slices"
	"testing"

	"sqoop/internal/hadoop/jceks"
	"sqoop/internal/testenv"
)

// The sample is from `hadoop credential create`, with a certificate that keytool has added.
func TestAStoreOfHadoops(t *testing.T) {
	store, err := os.ReadFile(testenv.Path("testdata", "credentials", "sample.jceks"))
	testenv.Must(t, err)
	for alias, want := range map[string]string{"First": "pâté ✓", "second": "two", "certificate": "", "absent": ""} {
		if got, found, err := jceks.Find(store, "none", alias); got != want || found != (want != "") || err != nil {
			t.Errorf("%s: got %q, %v, %v", alias, got, found, err)
		}
	}
	// Damage under a checksum that fits must not crash the parser.
	for at := 8; at < len(store)-sha1.Size; at++ {
		for _, content := range [][]byte{store[:at], slices.Concat(store[:at], []byte{^store[at]}, store[at+1:len(store)-sha1.Size])} {
			sum := sha1.Sum(slices.Concat([]byte("\x00n\x00o\x00n\x00eMighty Aphrodite"), content))
			if got, _, _ := jceks.Find(slices.Concat(content, sum[:]), "none", "absent"); got != "" {
				t.Fatalf("damage at %d gave %q", at, got)
			}
		}
	}
}
