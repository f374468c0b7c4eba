package sqoop1store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

// scriptReader starts from a metastore of Apache Sqoop's, alone and with the statements of its log.
func scriptReader(t testing.TB) testenv.Reader {
	t.Helper()
	const password = "hunter2"
	script, err := os.ReadFile(testenv.Path("testdata", "jobs", "sqoop-1.4.7", "metastore.db.script"))
	testenv.Must(t, err)
	log, err := os.ReadFile(testenv.Path("testdata", "jobs", "sqoop-1.4.7", "metastore.db.log"))
	testenv.Must(t, err)
	log = bytes.ReplaceAll(log, []byte("'secret'"), []byte("'"+password+"'"))
	path := filepath.Join(t.TempDir(), "metastore.db.script")
	return testenv.Reader{
		Seeds:     [][]byte{script, append(bytes.Clone(script), log...)},
		MostBytes: 64 << 20,
		Read: func(input []byte) error {
			if err := os.WriteFile(path, input, 0o600); err != nil {
				return err
			}
			_, err := ReadJobs(path)
			switch {
			case err == nil:
			case !strings.Contains(err.Error(), path):
				return fmt.Errorf("the error does not name the file: %w", err)
			case strings.Contains(err.Error(), password) && !isMoved(input, password):
				return fmt.Errorf("the error shows the password: %w", err)
			}
			return nil
		},
	}
}

// isMoved reports whether damage has copied the password to where it is some other value.
func isMoved(script []byte, password string) bool {
	return bytes.Count(script, []byte(password)) > bytes.Count(script, []byte("'db.password','"+password))+
		bytes.Count(script, []byte("PROPVAL='"+password))
}

func FuzzScript(f *testing.F) { scriptReader(f).Fuzz(f) }

func TestTheScriptsReaderSurvivesMutations(t *testing.T) { scriptReader(t).Mutate(t, 150) }
