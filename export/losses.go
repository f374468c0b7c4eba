package export

import (
	"fmt"
	"slices"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

var adjusted = record.Loss{
	Kind:   warning.ValueReplaced,
	What:   "changed to fit the modifier of an extension's type",
	Remedy: "a column of that type without a modifier would keep them",
}

// watcher counts the values of one column that the server changes in one way.
type watcher struct {
	db.Change
	column int
	count  *int64
}

// newWatchers covers the table behind a staging table too.
func (a *attempt) newWatchers() []watcher {
	var watchers []watcher
	for i := range a.plan.Columns {
		seen := map[string]bool{}
		for _, column := range a.plan.Columns[i].Stages() {
			for _, change := range column.Changes {
				if !seen[change.Name] {
					seen[change.Name] = true
					watchers = append(watchers, watcher{Change: change, column: i, count: a.losses.Counter(column.Name, change.Loss)})
				}
			}
		}
	}
	return watchers
}

// watch counts the values of a batch that the server will change.
func (a *attempt) watch(rows db.Batch) {
	for _, w := range a.watchers {
		var count int64
		for _, value := range rows.Column(w.column) {
			if w.Affects(value) {
				count++
			}
		}
		a.mu.Lock()
		*w.count += count
		a.mu.Unlock()
	}
}

// warnings say what the rows have lost so far.
func (a *attempt) warnings() []warning.Warning {
	a.mu.Lock()
	defer a.mu.Unlock()
	warnings := a.losses.Warnings()
	if a.Discarded > 0 {
		warnings = append(warnings, discarded(a.Discarded))
	}
	if a.Unmatched > 0 {
		const text = "%d of the %d records matched no row, and changed nothing; --update-mode allowinsert inserts such records."
		warnings = append(warnings, warning.Warning{Kind: warning.RowsUnmatched, Message: fmt.Sprintf(text, a.Unmatched, a.rows)})
	}
	return warnings
}

func discarded(rows int64) warning.Warning {
	const text = "The server kept %d fewer rows than it was sent, so a trigger, a rule or a row-level policy has dropped or moved them."
	return warning.Warning{Kind: warning.RowsDiscarded, Message: fmt.Sprintf(text, rows)}
}

// stopAtLoss ends a strict run in the middle. Any other run logs its losses once, when their counts are complete.
func (r *run) stopAtLoss(warnings []warning.Warning) error {
	if !slices.ContainsFunc(warnings, func(w warning.Warning) bool { return r.policy.Forbids(w.Kind) }) {
		return nil
	}
	r.stopping.Do(func() { r.log.Warn(warnings...) })
	return r.log.CheckStrict()
}

// checkLosses keeps a batch with a lost value from a server that would not wait for the last commit.
func (r *reader) checkLosses() error {
	if !r.plan.writesEarly {
		return nil
	}
	return r.stopAtLoss(r.losses.Warnings())
}
