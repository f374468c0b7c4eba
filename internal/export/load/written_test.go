package load

import (
	"testing"

	"sqoop/internal/db"
)

func TestDescribePartialWrite(t *testing.T) {
	table := &db.Target{SQL: "t"}
	a1 := span{input: "a", start: 0, rows: 2, firstLine: 1, lastLine: 2}
	a2 := span{input: "a", start: 2, rows: 2, firstLine: 3, lastLine: 5}
	a4 := span{input: "a", start: 6, rows: 1, firstLine: 8, lastLine: 8}
	b1 := span{input: "b", start: 0, rows: 3, firstLine: 1, lastLine: 3}
	for _, c := range []struct {
		given written
		want  string
	}{
		{written{target: table}, "nothing was written"},
		{written{target: table, committed: spans{b1, a4, a2, a1}}, "8 records were written to t (a:1-5,8-8 b:1-3)"},
		{
			written{target: table, committed: spans{a1}, inDoubt: spans{b1}},
			"2 records were written to t (a:1-2), and 3 more if the commit whose reply was lost took place (b:1-3)",
		},
		{
			written{target: &db.Target{SQL: "t", NoTransactions: "it has no transactions"}},
			"0 records were written to t, and perhaps some that follow them, since it has no transactions",
		},
	} {
		if got := describePartialWrite(c.given); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
