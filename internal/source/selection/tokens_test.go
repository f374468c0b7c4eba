package selection

import "testing"

func TestWhichQueriesPassAColumnThrough(t *testing.T) {
	for _, query := range []string{
		"SELECT id FROM t WHERE $CONDITIONS",
		"select distinct `x`.`ID`, 'a, from' from t x where (a or b) and ($CONDITIONS) order by id limit 5",
		"SELECT /* , n AS id */ * FROM t WHERE $CONDITIONS -- union",
		"SELECT a.*, b.n + 1 AS m FROM a JOIN b ON a.k = b.k WHERE $CONDITIONS",
		"SELECT id, (SELECT max(n) FROM u GROUP BY k) AS m FROM t WHERE k IN (SELECT k FROM u UNION SELECT 1) AND $CONDITIONS",
		`SELECT id, replace(note, '\n', '') AS note FROM t WHERE $CONDITIONS ORDER BY id LIMIT 5`,
		"SELECT a IS DISTINCT FROM b, extract(year FROM at), id FROM t WHERE $CONDITIONS",
	} {
		if !passesThrough(query, "id") {
			t.Errorf("not proven: %s", query)
		}
	}
	for _, query := range []string{
		"SELECT n AS id FROM t WHERE $CONDITIONS",
		"SELECT n id FROM t WHERE $CONDITIONS",
		"SELECT id::text FROM t WHERE $CONDITIONS",
		"SELECT a.*, b.n 'id' FROM a, b WHERE $CONDITIONS",
		"SELECT greatest(n, id, m) AS id FROM t WHERE $CONDITIONS",
		"SELECT id FROM (SELECT n AS id FROM t WHERE $CONDITIONS) x",
		"SELECT id FROM t WHERE k IN (SELECT k FROM u WHERE $CONDITIONS)",
		"SELECT id FROM t LEFT JOIN u ON t.k = u.k AND $CONDITIONS",
		"SELECT id FROM t WHERE $CONDITIONS UNION SELECT n FROM t WHERE $CONDITIONS",
		"SELECT id, sum(n) OVER (ORDER BY id) FROM t WHERE $CONDITIONS",
		"SELECT DISTINCT ON (k) k, id FROM t WHERE $CONDITIONS",
		"WITH x AS (SELECT id FROM t WHERE $CONDITIONS) SELECT id FROM x",
		"SELECT n AS id # , id\n FROM t WHERE $CONDITIONS",
		`SELECT 'a\', id, \'' AS id FROM t WHERE $CONDITIONS`,
		"SELECT $$, id, $$ AS id FROM t WHERE $CONDITIONS",
		"SELECT /*! n AS */ id FROM t WHERE $CONDITIONS",
		"", "SELECT", "SELECT id FROM t WHERE ($CONDITIONS",
	} {
		if passesThrough(query, "id") {
			t.Errorf("taken as proven: %s", query)
		}
	}
}
