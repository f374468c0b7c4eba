package load

import (
	"slices"
	"sync"

	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// lossGuard keeps a strict run from writing a lost value where no rollback could take it back.
// Any other run logs its losses once, when their counts are complete. Several goroutines may use it.
type lossGuard struct {
	log logline.Logger
	// logging lets only one of them log the loss that ends the run.
	logging sync.Once
}

// check returns an error if --strict forbids one of the warnings.
func (g *lossGuard) check(warnings []warning.Warning) error {
	policy := g.log.Policy()
	if !slices.ContainsFunc(warnings, func(w warning.Warning) bool { return policy.Forbids(w.Kind) }) {
		return nil
	}
	g.logging.Do(func() { g.log.Warn(warnings...) })
	return g.log.CheckStrict()
}
