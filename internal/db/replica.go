package db

import (
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// Replica describes a source whose rows are written elsewhere, and arrive later. Its zero value is a primary.
type Replica struct {
	// Kind is a clause such as "This server is a replica". It is empty unless that is certain.
	Kind string
	// IsPossible is set if the account can't find out.
	IsPossible bool
	// IsBehind is set if rows are known to be on their way, or replication has stopped.
	IsBehind bool
}

// MayLag reports whether a row that is older than the clock may be yet to arrive.
func (r Replica) MayLag() bool { return r.Kind != "" || r.IsPossible }

// Warn says what no grant can mend.
func (r Replica) Warn(log logline.Logger) {
	if r.Kind != "" {
		log.Warnf(warning.Replica, "%s, so the writers of its rows can't be seen. The run goes no further than the newest row that has arrived, "+
			"but an older one that commits late may be missed. Read from the primary to rule that out.", r.Kind)
	}
}
