package hms

import (
	"testing"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
)

func TestHowLongACallMayTake(t *testing.T) {
	for _, c := range []struct {
		conf hadoopconf.Conf
		want patience
	}{
		{hadoopconf.Conf{}, patience{2 * time.Minute, 10 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "20"}, patience{2 * time.Minute, 10 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "1800s"}, patience{2 * time.Minute, 30 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "20 Minutes"}, patience{2 * time.Minute, 20 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "1h", stallLimitKey: "1000"}, patience{2 * time.Minute, time.Second}},
		{hadoopconf.Conf{stallTimeoutKey: "1000"}, patience{time.Second, 5 * time.Second}},
		{hadoopconf.Conf{stallTimeoutKey: "0"}, patience{forEver, 10 * time.Minute}},
		{hadoopconf.Conf{stallLimitKey: "0"}, patience{2 * time.Minute, forEver}},
	} {
		if got, err := readPatience(c.conf); got != c.want || err != nil {
			t.Errorf("%v: got %v, %v; want %v", c.conf, got, err, c.want)
		}
	}
	if _, err := readPatience(hadoopconf.Conf{stallLimitKey: "soon"}); err == nil {
		t.Error("a limit that is no number was taken")
	}
}
