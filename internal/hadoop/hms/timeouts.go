package hms

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

const (
	// The first two properties also serve connections to a database. Hive's own can only lengthen the default limit,
	// since sites set it to seconds and rely on the retries of Hive's client.
	stallTimeoutKey  = "sqoop.stall.timeout.ms"
	stallLimitKey    = "sqoop.stall.limit.ms"
	socketTimeoutKey = "hive.metastore.client.socket.timeout"

	defaultStallTimeout = 2 * time.Minute
	// timeoutsPerLimit makes the default limit ten minutes, which is Hive's own for its metastore.
	timeoutsPerLimit = 5

	forEver = time.Duration(math.MaxInt64)
)

// patience says how long a call may go unanswered. Neither server can be asked whether it is working on one.
type patience struct {
	// interval is the time between warnings.
	interval, limit time.Duration
}

// whileConnecting is for the first exchange and the last.
var whileConnecting = patience{interval: forEver, limit: connectTimeout}

func readPatience(conf hadoopconf.Conf) (patience, error) {
	interval, intervalErr := readMilliseconds(conf, stallTimeoutKey, defaultStallTimeout)
	limit := timeoutsPerLimit * defaultStallTimeout
	if interval < forEver/timeoutsPerLimit {
		limit = timeoutsPerLimit * interval
	}
	limit, limitErr := readMilliseconds(conf, stallLimitKey, max(limit, socketTimeout(conf)))
	return patience{interval: interval, limit: limit}, errors.Join(intervalErr, limitErr)
}

// readMilliseconds takes 0 for no bound.
func readMilliseconds(conf hadoopconf.Conf, key string, fallback time.Duration) (time.Duration, error) {
	milliseconds, err := conf.Size(key, fallback.Milliseconds())
	if milliseconds == 0 || milliseconds > forEver.Milliseconds() {
		return forEver, err
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

// hiveDuration is a number of seconds, or of the unit that starts with these letters.
var hiveDuration = regexp.MustCompile(`^(\d{1,9})\s*(ms|s|m|h|d|)[a-z]*$`)

var hiveUnits = map[string]time.Duration{"ms": time.Millisecond, "": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}

// socketTimeout returns 0 for a value that is not understood.
func socketTimeout(conf hadoopconf.Conf) time.Duration {
	match := hiveDuration.FindStringSubmatch(strings.ToLower(conf.String(socketTimeoutKey, "")))
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1])
	return time.Duration(count) * hiveUnits[match[2]]
}

// SetLog says where the connection tells of long waits.
func (w *wire) SetLog(log logline.Logger) { w.log = log }

// warnOfSilence logs warnings until the function that it returns is called.
func (w *wire) warnOfSilence(method string) (stop func()) {
	p := w.patience
	done := make(chan struct{})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for waited := p.interval; waited < p.limit; waited += p.interval {
			select {
			case <-done:
				return
			case <-time.After(p.interval):
				w.log.Warnf(warning.HiveSilent, "There has been no answer to %s from %s for %v.", method, w.server, waited)
			}
		}
	}()
	return func() {
		close(done)
		<-ended
	}
}
