package selection

import "testing"

func TestWhereTheBoundsOfAnIncrementGo(t *testing.T) {
	for _, c := range []struct {
		rows Selection
		want string
	}{
		{Selection{Statement: Statement{"SELECT id FROM t WHERE ", ""}}, "SELECT id FROM t WHERE (id > 7 AND SPLIT)"},
		{
			Selection{Statement: Statement{"SELECT id FROM a WHERE ", " UNION SELECT id FROM b WHERE ", ""}},
			"SELECT id FROM a WHERE (id > 7 AND SPLIT) UNION SELECT id FROM b WHERE (id > 7 AND SPLIT)",
		},
		{
			Selection{Statement: Statement{"SELECT n AS id FROM t WHERE ", " -- all"}, ChecksOutside: true},
			"SELECT * FROM (SELECT n AS id FROM t WHERE SPLIT -- all\n) t0 WHERE id > 7",
		},
	} {
		before := c.rows.Statement.With("SPLIT")
		if got := c.rows.Narrowed("id > 7").Statement.With("SPLIT"); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		if after := c.rows.Statement.With("SPLIT"); after != before {
			t.Errorf("the selection itself became %s", after)
		}
	}
}

func TestUnqualified(t *testing.T) {
	for given, want := range map[string]string{
		"id":                         "id",
		"shop.o.id":                  "id",
		"`my table`.`id`":            "`id`",
		"coalesce(a.at, b.at)":       "coalesce(at, at)",
		"concat(o.name, 'a.b', 1.5)": "concat(name, 'a.b', 1.5)",
	} {
		if got := Unqualified(given); got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}
