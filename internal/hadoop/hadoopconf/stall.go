package hadoopconf

import "time"

// The properties that say how long a connection to a database or to Hive may be silent.
const (
	StallTimeoutKey = "sqoop.stall.timeout.ms"
	StallLimitKey   = "sqoop.stall.limit.ms"
)

// DefaultStallTimeout applies where StallTimeoutKey is not set.
const DefaultStallTimeout = 2 * time.Minute

// StallTimeout returns the silence after which a connection is looked into. Zero turns that off.
func (c Conf) StallTimeout() (time.Duration, error) {
	return c.Milliseconds(StallTimeoutKey, DefaultStallTimeout)
}

// StallLimit returns the silence after which a connection is given up. Zero is no limit.
// Each kind of server has a default of its own.
func (c Conf) StallLimit(fallback time.Duration) (time.Duration, error) {
	return c.Milliseconds(StallLimitKey, fallback)
}
