package readers

import (
	"testing"

	"sqoop/internal/db"
)

func TestWhatReadersDoWithoutASharedSnapshot(t *testing.T) {
	noLock := db.NoSnapshotError{}
	onlySomeTables := db.NoSnapshotError{IsPartial: true, PerStatement: true}
	onlyStatements := db.NoSnapshotError{PerStatement: true}
	for name, c := range map[string]struct {
		refusal   db.NoSnapshotError
		situation situation
		want      fallback
	}{
		"split by the primary key":         {noLock, situation{}, noFallback},
		"split by another column":          {noLock, situation{mayLoseRows: true}, ownSnapshot},
		"required":                         {noLock, situation{isRequired: true}, ownSnapshot},
		"a join with a MyISAM table":       {onlySomeTables, situation{mayLoseRows: true, isQuery: true}, partialSnapshot},
		"the same, but required":           {onlySomeTables, situation{isRequired: true, isQuery: true}, noFallback},
		"a table where nothing is shared":  {onlyStatements, situation{mayLoseRows: true}, ownTransaction},
		"a query where nothing is shared":  {onlyStatements, situation{mayLoseRows: true, isQuery: true}, noFallback},
		"required where nothing is shared": {onlyStatements, situation{isRequired: true}, noFallback},
	} {
		if got := chooseFallback(&c.refusal, c.situation); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
