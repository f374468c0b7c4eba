package hms

import (
	"testing"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
)

func TestHowLongACallMayTake(t *testing.T) {
	for _, c := range []struct {
		conf hadoopconf.Conf
		want timeouts
	}{
		{hadoopconf.Conf{}, timeouts{interval: 2 * time.Minute, limit: 10 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "20"}, timeouts{interval: 2 * time.Minute, limit: 10 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "1800s"}, timeouts{interval: 2 * time.Minute, limit: 30 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "20 Minutes"}, timeouts{interval: 2 * time.Minute, limit: 20 * time.Minute}},
		{hadoopconf.Conf{socketTimeoutKey: "1h", hadoopconf.StallLimitKey: "1000"}, timeouts{interval: 2 * time.Minute, limit: time.Second}},
		{hadoopconf.Conf{hadoopconf.StallTimeoutKey: "1000"}, timeouts{interval: time.Second, limit: 5 * time.Second}},
		{hadoopconf.Conf{hadoopconf.StallTimeoutKey: "0"}, timeouts{interval: forEver, limit: 10 * time.Minute}},
		{hadoopconf.Conf{hadoopconf.StallLimitKey: "0"}, timeouts{interval: 2 * time.Minute, limit: forEver}},
	} {
		if got, err := readTimeouts(c.conf); got != c.want || err != nil {
			t.Errorf("%v: got %v, %v; want %v", c.conf, got, err, c.want)
		}
	}
	if _, err := readTimeouts(hadoopconf.Conf{hadoopconf.StallLimitKey: "soon"}); err == nil {
		t.Error("a limit that is no number was taken")
	}
}
