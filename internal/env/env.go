// Package env holds a process's environment variables as a value. The libraries are handed one, and never read
// the process's own, so that one process can run several commands, each with an environment of its own.
package env

import (
	"os"
	"slices"
	"strings"
)

// Env is a list of NAME=VALUE pairs, as os.Environ returns them. Of two pairs with one name, the last counts.
type Env []string

// OrProcess returns the given pairs, or the process's own if they are nil.
// It is for the exported packages, whose callers may leave their Config's environment unset.
func OrProcess(pairs []string) Env {
	if pairs == nil {
		return os.Environ()
	}
	return pairs
}

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}
