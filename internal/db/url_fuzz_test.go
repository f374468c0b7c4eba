package db

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"sqoop/internal/logline"
	"sqoop/internal/testenv"
)

// everythingSaid is all the errors and warnings that a URL draws.
func everythingSaid(text string) string {
	u, err := ParseURL(text, nil)
	if err != nil {
		return err.Error()
	}
	if _, _, err := u.Server("9"); err != nil {
		return err.Error()
	}
	var log bytes.Buffer
	u.WarnOfUnknown(logline.From(slog.New(slog.NewTextHandler(&log, nil)), ""), "useSSL connectTimeout")
	params := Params{URL: u}
	params.Bool("useSSL", false)
	params.Duration("connectTimeout", time.Second)
	return fmt.Sprint(&log, params.Err())
}

// urlReader takes each input for a whole URL, and for the unescaped middle of a password in each place that can hold one.
var urlReader = testenv.Reader{
	Seeds: [][]byte{
		[]byte("jdbc:mysql:loadbalance://u:p%40ss@a:1,[::1]:2/shop?useSSL=true&amp;connectTimeout=5&x"),
		[]byte("?a=b&c"), []byte("@x?y=z&"), []byte("/a;b=c:1,"), []byte("&useSSL="), []byte("%zz @/"), []byte(";@x?y=z&"),
	},
	MostBytes: 64 << 20,
	Read: func(input []byte) error {
		const mark = "hunter2"
		everythingSaid(string(input))
		for _, form := range []string{
			"jdbc:mysql://u:%s@db/s", "jdbc:mysql://u:%s@db:1/s?useSSL=true", "jdbc:mysql://db/s?password=%s", "jdbc:mysql://db/s?pwd=%s&useSSL=true",
			"jdbc:mysql://db/s?user=u;password=%s", "jdbc:mysql://db/s;password=%s", "jdbc:mysql://db/s?keyStorePassword=%s",
		} {
			for _, password := range []string{mark + string(input) + mark, string(input) + mark} {
				text := fmt.Sprintf(form, password)
				if said := everythingSaid(text); strings.Contains(said, mark) {
					return fmt.Errorf("%q draws %q", text, said)
				}
			}
		}
		return nil
	},
}

func FuzzURL(f *testing.F) { urlReader.Fuzz(f) }

func TestNoMutationOfAURLShowsItsPassword(t *testing.T) { urlReader.Mutate(t, 1500) }
