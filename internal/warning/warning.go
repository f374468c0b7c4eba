// Package warning names each kind of warning, and says which kinds fail a strict run.
//
// Users put the names in their scripts, so a name never changes and is never removed.
package warning

import (
	"cmp"
	"slices"
)

// Kind is a kind of warning.
type Kind struct {
	Name string
	// IsLoss is set if a row or a value may be lost or changed, or a promise does not hold.
	IsLoss bool
	// Meaning is the kind's line in the manual.
	Meaning string
}

var kinds = map[string]Kind{}

// loss defines a kind that fails a strict run.
func loss(name, meaning string) Kind {
	return define(Kind{Name: name, IsLoss: true, Meaning: meaning})
}

// notice defines a kind that leaves the data right.
func notice(name, meaning string) Kind {
	return define(Kind{Name: name, Meaning: meaning})
}

func define(kind Kind) Kind {
	if _, isTaken := kinds[kind.Name]; isTaken {
		panic("two kinds of warning are called " + kind.Name)
	}
	kinds[kind.Name] = kind
	return kind
}

// All returns the kinds, sorted by name.
func All() []Kind {
	all := make([]Kind, 0, len(kinds))
	for _, kind := range kinds {
		all = append(all, kind)
	}
	slices.SortFunc(all, func(a, b Kind) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// Warning is one occurrence of a kind.
type Warning struct {
	Kind    Kind
	Message string
}
