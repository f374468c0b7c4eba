package db

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"sqoop/internal/logline"
	"sqoop/internal/testenv"
)

func TestServerURLs(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:mysql://db/shop":                           "db:9 shop : ",
		"jdbc:mysql:loadbalance://a:1,[::1]:2/":          "a:1,[::1]:2  : ",
		"jdbc:postgresql:shop":                           "localhost:9 shop : ",
		"JDBC:mysql://u:p%40ss@db/my%20shop":             "db:9 my shop u:p@ss ",
		"jdbc:mysql://db/s?user=u&amp;PASSWORD=a+b%&z=1": "db:9 s u:a+b% 1",
	} {
		u, err := ParseURL(text, nil)
		testenv.Must(t, err)
		addresses, database, err := u.Server("9")
		user, password := Login{}.Credentials(u)
		if got := strings.Join(addresses, ",") + " " + database + " " + user + ":" + password + " " + u.Param("z"); got != want || err != nil {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestMalformedURLsAreNotQuoted(t *testing.T) {
	for _, text := range []string{
		"mysql://u:hunter2@db/s", "jdbc:mysql://db/s;password=hunter2", "jdbc:mysql://db/s&password=hunter2", "jdbc:mysql://u:hunter2/s",
		"jdbc:mysql://db/s?user=u;password=hunter2", "jdbc:mysql://db/s?password=a&hunter2", "jdbc:mysql://db/s?password=a&hunter2=b",
		"jdbc:mysql://u:12?hunter2@db", "jdbc:mysql://u:12?hunter2=a@db/s", "jdbc:mysql://db/s?password:hunter2", "jdbc:mysql://db/s?pwd=a&hunter2",
		"jdbc:mysql://db/s;password=a@hunter2",
	} {
		var log bytes.Buffer
		u, err := ParseURL(text, nil)
		if err == nil {
			_, _, err = u.Server("9")
			u.WarnOfUnknown(logline.From(slog.New(slog.NewTextHandler(&log, nil)), ""), "")
		}
		if err != nil {
			log.WriteString(err.Error())
		}
		if log.Len() == 0 || strings.Contains(log.String(), "hunter2") {
			t.Errorf("%s: got %q", text, &log)
		}
	}
}
