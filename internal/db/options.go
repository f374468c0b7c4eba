package db

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
)

// ConnectTimeout bounds a connection attempt, login included, unless the URL sets another bound.
const ConnectTimeout = 30 * time.Second

// Options say how to reach a database.
type Options struct {
	Login Login
	// Env is where a JDBC driver's Java is looked for, and the environment that it runs in.
	Env env.Env
	// Direct asks for the settings of the engine's own dump tool.
	Direct bool
	// ExactTypes asks for the types that columns are stored in, where JDBC drivers make others of them.
	ExactTypes bool
	// Writes asks for connections that may write.
	Writes bool
	// NeedsOneMoment asks that a statement see one moment, on a server where that takes locks.
	NeedsOneMoment bool
	// Properties say how to run a JDBC driver, and how long a connection may be silent.
	Properties hadoopconf.Conf
	// Label tells a DBA what the connections are for, such as "import: orders".
	Label string
	// Zone is the client's time zone.
	Zone *time.Location
	Log  logline.Logger
}

var unfitForName = regexp.MustCompile(`[^\pL\pN _.:@+-]`)

// Name is how the connections introduce themselves. It can stand in a comment and in a list of attributes.
func (o Options) Name() string {
	return strings.TrimSpace(fmt.Sprintf("sqoop %.100s", unfitForName.ReplaceAllString(o.Label, "_")))
}

// ConnectorFlags reads the arguments after "--". known says of each flag whether it takes a value.
// A flag without one maps to "".
func ConnectorFlags(args []string, known map[string]bool) (map[string]string, error) {
	flags := map[string]string{}
	for i := 0; i < len(args); i++ {
		written, value, hasValue := strings.Cut(args[i], "=")
		name := strings.TrimLeft(written, "-")
		takesValue, ok := known[name]
		switch {
		case name == written, strings.HasPrefix(written, "-p") && !ok:
			// Not quoted: it may be a password.
			return nil, fmt.Errorf("argument %d after -- is not supported for this database; remove it", i+1)
		case !ok:
			return nil, fmt.Errorf("%s, after --, is not supported for this database; remove it, or put it before the --", written)
		case takesValue && !hasValue && i+1 == len(args):
			return nil, fmt.Errorf("%s needs a value", written)
		case takesValue && !hasValue:
			i++
			value = args[i]
		}
		flags[name] = value
	}
	return flags, nil
}
