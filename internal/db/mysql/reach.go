package mysql

import (
	"context"
	"slices"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// reach judges what other sessions' statements can write to, by the databases that they name and not by their SQL.
// It reads the catalogue only when there is such a statement.
type reach struct {
	conn    *conn
	request db.WaitRequest

	isLoaded bool
	// seesAll is set if the account sees every trigger, routine and view. Only then does their absence prove anything.
	seesAll     bool
	databases   []string
	hasPrograms map[string]bool
}

// effect is the most that a statement can do to the source.
type effect int

const (
	cannotWrite effect = iota
	mayWrite
	// mayRunPrograms is for one that may be inside a trigger or a function, or may call one.
	mayRunPrograms
)

var withoutQuotes = strings.NewReplacer("`", "", `"`, "")

// mentions errs towards yes.
func mentions(sql, database string) bool {
	plain := func(text string) string { return strings.ToLower(withoutQuotes.Replace(text)) }
	return database != "" && strings.Contains(plain(sql), plain(database))
}

// isSource reports whether our own SQL may read a database by name.
func (r *reach) isSource(database string) bool {
	return database != "" && database == r.conn.config.DBName || mentions(r.request.SQL, database)
}

// namesSource reports whether a statement runs in a database that we read, or names one.
func (r *reach) namesSource(s statement) bool {
	return r.isSource(s.database) || mentions(s.text, r.conn.config.DBName) || r.isSource(s.schema)
}

func (r *reach) load(ctx context.Context) error {
	if r.isLoaded {
		return nil
	}
	r.isLoaded = true
	r.hasPrograms = map[string]bool{}
	row, err := db.Row(ctx, r.conn, `SELECT COUNT(DISTINCT privilege_type) FROM information_schema.user_privileges
		WHERE privilege_type IN ('SELECT', 'TRIGGER') AND REPLACE(grantee, '''', '') = CURRENT_USER()`)
	if err != nil {
		return err
	}
	r.seesAll = row[0].String() == "2"
	if r.seesAll {
		r.databases, err = db.FirstColumn(db.Rows(ctx, r.conn, "SHOW DATABASES"))
	}
	return err
}

func (r *reach) effectOf(ctx context.Context, s statement) (effect, error) {
	if err := r.load(ctx); err != nil || !r.seesAll || s.isCut {
		return mayRunPrograms, err
	}
	named := slices.DeleteFunc(slices.Clone(r.databases), func(database string) bool { return !mentions(s.text, database) })
	named = append(named, s.database)
	if found, err := r.anyHasPrograms(ctx, named); found || err != nil {
		return mayRunPrograms, err
	}
	if slices.ContainsFunc(named, r.isSource) {
		return mayWrite, nil
	}
	if table := r.request.Table; table != nil && !table.IsView {
		return cannotWrite, nil
	}
	// A view of ours may read any database.
	sources := slices.DeleteFunc(slices.Clone(r.databases), func(database string) bool { return !r.isSource(database) })
	if found, err := r.anyHasPrograms(ctx, sources); found || err != nil {
		return mayWrite, err
	}
	return cannotWrite, nil
}

// anyHasPrograms looks for triggers, routines and views, through which a statement reaches tables that it does not name.
func (r *reach) anyHasPrograms(ctx context.Context, databases []string) (bool, error) {
	for _, database := range databases {
		if slices.Contains([]string{"", "mysql", "sys", "information_schema", "performance_schema"}, database) {
			continue
		}
		found, isKnown := r.hasPrograms[database]
		if !isKnown {
			name := r.conn.Literal(record.String, database)
			rows, _, err := db.Rows(ctx, r.conn, "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = "+name+
				" UNION SELECT 1 FROM information_schema.routines WHERE routine_schema = "+name+
				" UNION SELECT 1 FROM information_schema.views WHERE table_schema = "+name)
			if err != nil && (!r.conn.Alive() || ctx.Err() != nil) {
				return false, err
			}
			found = len(rows) > 0 || err != nil
			r.hasPrograms[database] = found
		}
		if found {
			return true, nil
		}
	}
	return false, nil
}
