package sqoop1store

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"sqoop/internal/textfile"
)

// longestLine is far above the 1,024 characters that Sqoop's table allows a value.
const longestLine = 1 << 20

type rowKey struct{ job, property, class string }

// change sets a row's value, which may be NULL, or deletes the row.
type change struct {
	key       rowKey
	value     *string
	isDeleted bool
}

// database replays HSQLDB 1.8's SQL, as far as it concerns the table of jobs.
type database struct {
	rows map[rowKey]*string
	// table is known once it has been created. A site may have renamed it.
	table    string
	sessions map[string]*session
	current  *session
}

type session struct {
	isManual    bool
	uncommitted []change
}

const literal = `('(?:[^']|'')*'|NULL)`

var (
	sessionMark = regexp.MustCompile(`^/\*C(\d+)\*/`)
	creation    = regexp.MustCompile(`^CREATE (MEMORY |CACHED )?TABLE (\w+) ?\((?i:job_name) `)
	insertion   = regexp.MustCompile(`(?s)^INSERT INTO \w+ VALUES\(` + literal + `,` + literal + `,` + literal + `,` + literal + `\)$`)
	deletion    = regexp.MustCompile(`(?s)^DELETE FROM \w+ WHERE JOB_NAME=` + literal + ` AND PROPNAME=` + literal +
		` AND PROPVAL(?:=| IS )` + literal + ` AND PROPCLASS=` + literal + `$`)
	javaEscapes = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+`)
)

func readDatabase(path string) (map[rowKey]*string, error) {
	base := strings.TrimSuffix(path, ".script")
	if _, err := os.Stat(base + ".script.new"); err == nil {
		return nil, fmt.Errorf("%s.script.new shows that Sqoop was stopped while it rewrote its metastore; run Sqoop's own 'job --list' once, and migrate again", base)
	}
	d := &database{rows: map[rowKey]*string{}, sessions: map[string]*session{}, current: &session{}}
	if err := d.replay(path); err != nil {
		return nil, err
	}
	if err := d.replay(base + ".log"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; run Sqoop's own 'job --list' once, or shut its metastore down, and migrate again", err)
	}
	if d.table == "" {
		return nil, fmt.Errorf("%s holds no table of Sqoop's jobs; name its metastore.db.script, which is usually in ~/.sqoop", path)
	}
	return d.rows, nil
}

func (d *database) replay(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read Sqoop's metastore: %w", err)
	}
	defer file.Close()
	lines := bufio.NewScanner(textfile.Decode(file))
	lines.Buffer(nil, longestLine)
	for number := 1; lines.Scan(); number++ {
		// The line itself may hold a password.
		if err := d.apply(strings.TrimSpace(lines.Text())); err != nil {
			return fmt.Errorf("line %d of %s %w", number, path, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read %s as Sqoop's metastore: %w", path, err)
	}
	return nil
}

func (d *database) apply(statement string) error {
	if mark := sessionMark.FindStringSubmatch(statement); mark != nil {
		if d.sessions[mark[1]] == nil {
			d.sessions[mark[1]] = &session{}
		}
		d.current = d.sessions[mark[1]]
		statement = statement[len(mark[0]):]
	}
	s := d.current
	created := creation.FindStringSubmatch(statement)
	switch {
	case created != nil && created[1] == "CACHED ":
		return errors.New("keeps the jobs in a cached table, whose rows are in a binary file")
	case created != nil:
		d.table = strings.ToUpper(created[2])
	case statement == "ROLLBACK", statement == "DISCONNECT":
		s.uncommitted = nil
	case strings.HasPrefix(statement, "SET AUTOCOMMIT "):
		d.commit(s)
		s.isManual = strings.HasSuffix(statement, "FALSE")
	case statement == "COMMIT":
		d.commit(s)
	case d.concernsJobs(statement):
		match := insertion.FindStringSubmatch(statement)
		isDeleted := false
		if match == nil {
			match = deletion.FindStringSubmatch(statement)
			isDeleted = true
		}
		if match == nil || match[1] == "NULL" || match[2] == "NULL" || match[4] == "NULL" {
			return errors.New("is cut short, or changes the jobs in a way that can't be followed")
		}
		key := rowKey{*unquote(match[1]), *unquote(match[2]), *unquote(match[4])}
		s.uncommitted = append(s.uncommitted, change{key, unquote(match[3]), isDeleted})
		if !s.isManual {
			d.commit(s)
		}
	}
	return nil
}

func (d *database) concernsJobs(statement string) bool {
	head, _, _ := strings.Cut(statement, "'")
	return d.table != "" && strings.Contains(strings.ToUpper(head), " "+d.table) && !strings.HasPrefix(head, "GRANT ") && !strings.HasPrefix(head, "CREATE ")
}

func (d *database) commit(s *session) {
	for _, c := range s.uncommitted {
		d.rows[c.key] = c.value
		if c.isDeleted {
			delete(d.rows, c.key)
		}
	}
	s.uncommitted = nil
}

// unquote also reads \uXXXX, which stands for every character outside printable ASCII.
func unquote(literal string) *string {
	if literal == "NULL" {
		return nil
	}
	return new(javaEscapes.ReplaceAllStringFunc(strings.ReplaceAll(literal[1:len(literal)-1], "''", "'"), func(escapes string) string {
		var units []uint16
		for digits := range strings.SplitSeq(escapes[len(`\u`):], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	}))
}
