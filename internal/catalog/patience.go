package catalog

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sqoop/internal/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

const (
	// patienceKey bounds each call to either server. Hive's own key for its metastore can only lengthen the default,
	// since sites set it to seconds and rely on the retries of Hive's client.
	patienceKey      = "sqoop.hive.patience.ms"
	socketTimeoutKey = "hive.metastore.client.socket.timeout"
	// defaultPatience is Hive's own for its metastore.
	defaultPatience = 10 * time.Minute
	// warningsPerCall is how many parts a call's time is cut into. A warning ends each but the last.
	warningsPerCall = 5
)

// hiveDuration is a number of seconds, or of the unit that starts with these letters.
var hiveDuration = regexp.MustCompile(`^(\d{1,9})\s*(ms|s|m|h|d|)[a-z]*$`)

var hiveUnits = map[string]time.Duration{"ms": time.Millisecond, "": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}

// readPatience returns how long a call may go unanswered.
func readPatience(conf hadoopconf.Conf) (time.Duration, error) {
	patience := defaultPatience
	if match := hiveDuration.FindStringSubmatch(strings.ToLower(conf.String(socketTimeoutKey, ""))); match != nil {
		count, _ := strconv.Atoi(match[1])
		patience = max(patience, time.Duration(count)*hiveUnits[match[2]])
	}
	milliseconds, err := conf.Size(patienceKey, patience.Milliseconds())
	if err != nil {
		return 0, err
	}
	patience = time.Duration(milliseconds) * time.Millisecond
	if patience <= 0 {
		return 0, fmt.Errorf("property %s must be a positive number of milliseconds", patienceKey)
	}
	return patience, nil
}

// SetLog says where the connection tells of long waits.
func (w *wire) SetLog(log logline.Logger) { w.log = log }

// warnOfSilence logs warnings until the function that it returns is called.
func (w *wire) warnOfSilence(method string) (stop func()) {
	patience := w.patience
	interval := patience / warningsPerCall
	done := make(chan struct{})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for waited := interval; waited < patience; waited += interval {
			select {
			case <-done:
				return
			case <-time.After(interval):
				w.log.Warnf(warning.HiveSilent, "There has been no answer to %s from %s for %v. The run gives up after %v.", method, w.server, waited, patience)
			}
		}
	}()
	return func() {
		close(done)
		<-ended
	}
}
