package jceks_test

import (
	"crypto/sha1"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/hadoop/jceks"
	"sqoop/internal/testenv"
)

// signed adds the checksum for the password "none", without which no damage would reach the parser.
func signed(content []byte) []byte {
	sum := sha1.Sum(slices.Concat([]byte("\x00n\x00o\x00n\x00eMighty Aphrodite"), content))
	return slices.Concat(content, sum[:])
}

func storeReader(t testing.TB, alias string) testenv.Reader {
	t.Helper()
	store, err := os.ReadFile(testenv.Path("testdata", "credentials", "sample.jceks"))
	testenv.Must(t, err)
	return testenv.Reader{
		Seeds:     [][]byte{store[:len(store)-sha1.Size]},
		MostBytes: 512 << 20, // deriving a key leaves a little garbage in each of up to ten million rounds
		Read: func(content []byte) error {
			secret, found, err := jceks.Find(signed(content), "none", alias)
			if found && err != nil || !found && secret != "" {
				return fmt.Errorf("got %q, %v, and %w", secret, found, err)
			}
			return nil
		},
	}
}

func FuzzStore(f *testing.F) { storeReader(f, "second").Fuzz(f) }

func TestTheParserSurvivesMutations(t *testing.T) {
	passing := storeReader(t, "absent")
	passing.MostBytes = 4 << 20
	passing.Mutate(t, 5000)
	// Opening a secret is slow by design.
	storeReader(t, "second").Mutate(t, 10)
}

func TestClassesWithinClassesDoNotExhaustTheStack(t *testing.T) {
	const (
		oneSecret = "\xce\xce\xce\xce\x00\x00\x00\x02\x00\x00\x00\x01" + "\x00\x00\x00\x03\x00\x01a" + "12345678" + "\xac\xed\x00\x05\x73"
		// The type of this class's only field is an array, whose class follows.
		class = "\x72\x00\x00" + "123456789" + "\x00\x01" + "L\x00\x00" + "\x75"
	)
	reader := testenv.Reader{MostBytes: 64 << 20, Read: func(content []byte) error {
		if _, _, err := jceks.Find(content, "none", "a"); err == nil || !strings.Contains(err.Error(), "not a JCEKS store") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	}}
	reader.Survives(t, signed([]byte(oneSecret+strings.Repeat(class, 1<<20))))
}
