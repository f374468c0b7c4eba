package warning

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sqoop/internal/suggest"
)

// The properties behind --strict and --allow.
const (
	StrictProperty = "sqoop.strict"
	AllowProperty  = "sqoop.allow"
)

// Policy says which warnings fail a run. Its zero value lets all through.
type Policy struct {
	isStrict bool
	allowed  []string
}

// Settings are resolved properties.
type Settings interface {
	Bool(key string, fallback bool) (bool, error)
	String(key, fallback string) string
}

// ReadPolicy refuses a name that no kind has, since a typing mistake would show only on the night that needs it.
func ReadPolicy(settings Settings) (Policy, error) {
	isStrict, err := settings.Bool(StrictProperty, false)
	if err != nil {
		return Policy{}, err
	}
	policy := Policy{isStrict: isStrict}
	for name := range strings.SplitSeq(settings.String(AllowProperty, ""), ",") {
		name = strings.ToLower(strings.TrimSpace(name))
		if name == "" {
			continue
		}
		if _, isKnown := kinds[name]; !isKnown {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(kinds)))
			return Policy{}, fmt.Errorf("--allow names %s, which is no kind of warning%s; a warning's name ends its line in the log", name, hint)
		}
		if !slices.Contains(policy.allowed, name) {
			policy.allowed = append(policy.allowed, name)
		}
	}
	return policy, nil
}

// IsStrict reports whether any warning can fail the run.
func (p Policy) IsStrict() bool { return p.isStrict }

// Allowed returns the names that --allow gave.
func (p Policy) Allowed() []string { return p.allowed }

// Forbids reports whether a warning of the kind fails the run.
func (p Policy) Forbids(kind Kind) bool {
	return p.isStrict && kind.IsLoss && !slices.Contains(p.allowed, kind.Name)
}
