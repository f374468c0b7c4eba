package checkpoint

import (
	"cmp"
	"strings"
)

// NoValue is what Sqoop prints as the last value of an empty table, and so what scripts hand back.
const NoValue = "null"

// LastValue is a value of the check column, up to which a table has been imported.
type LastValue struct {
	// Shown is in Sqoop's form, with a time on the session's clock.
	Shown string `json:"shown"`
	// Exact is set if a run reached the value. It means the same in any time zone.
	Exact string `json:"exact,omitempty"`
}

// IsBeginning reports whether the value is known to bound nothing.
func (v LastValue) IsBeginning() bool { return v.Shown == "" || strings.EqualFold(v.Shown, NoValue) }

// Describe returns the value for a sentence.
func (v LastValue) Describe() string {
	if v.IsBeginning() {
		return "the beginning"
	}
	return v.Shown
}

// Argument returns the value as a user would give it to a flag.
func (v LastValue) Argument() string { return cmp.Or(v.Shown, NoValue) }
