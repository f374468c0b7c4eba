// Package querytest gives the sources' conformance suite a table on a real server.
package querytest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/env"
	"sqoop/internal/pipeline/pipelinetest"
	"sqoop/internal/source/query"
	"sqoop/internal/source/readers"
	"sqoop/internal/source/selection"
	"sqoop/internal/source/splitplan"
	"sqoop/internal/testenv"
)

// NewTableOn returns a pipelinetest.SourceUnderTest's NewTable, which gives the URL of a database with the table t.
func NewTableOn(engine string) func(*testing.T) (string, func(first, last int)) {
	return func(t *testing.T) (string, func(first, last int)) {
		d := testenv.NewDatabase(t, engine)
		d.SQL("CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(9))")
		insert := func(first, last int) {
			var rows []string
			for id := first; id <= last; id++ {
				rows = append(rows, fmt.Sprintf("(%d, 'v%[1]d')", id))
			}
			d.SQL("INSERT INTO t VALUES " + strings.Join(rows, ", "))
		}
		return d.URL, insert
	}
}

// Open returns a source that reads that table with two mappers, and checks its count of the rows.
func Open(t *testing.T, url string) *query.Source {
	t.Helper()
	access := query.Access{Login: db.Login{URL: url, User: testenv.User, Password: testenv.Password}, Label: "test"}
	database, err := query.Open(access, time.UTC, env.OrProcess(nil), pipelinetest.Log())
	testenv.Must(t, err)
	t.Cleanup(database.Close)
	return query.New(database, query.Options{
		Rows:     selection.Request{Table: "t"},
		Split:    splitplan.Options{Mappers: 2},
		Readers:  readers.Options{Consistency: readers.Auto},
		Validate: query.ValidateOrFail,
		Log:      pipelinetest.Log(),
	})
}
