// Package sqlite reads an SQLite file, with no server and no cgo.
package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	neturl "net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

type source struct {
	path string
	zone *time.Location
	mode string
}

// Open translates jdbc:sqlite:PATH.
func Open(url db.URL, options db.Options) (db.Database, error) {
	if _, err := db.ConnectorFlags(options.Login.ConnectorArgs, nil); err != nil {
		return nil, err
	}
	name := strings.TrimPrefix(url.Rest, "file:")
	if name == "" {
		return nil, errors.New("the URL names no file; write it like jdbc:sqlite:PATH")
	}
	url.WarnOfUnknown(options.Log, "mode open_mode busy_timeout")
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	s := &source{path: path, zone: cmp.Or(options.Zone, time.Local), mode: "ro"}
	if options.Writes {
		s.mode = "rw"
	}
	return s, nil
}

func (s *source) Connect(ctx context.Context) (db.Conn, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (s *source) connect(ctx context.Context) (*conn, error) {
	// SQLite's own message does not say what is wrong. Opening and closing the file would drop our other connections' locks.
	if _, err := os.Stat(s.path); err != nil {
		return nil, fmt.Errorf("cannot open the SQLite database: %w; check the path in --connect", err)
	}
	c, err := s.open("mode=" + s.mode + "&_pragma=busy_timeout(30000)")
	if err != nil {
		return nil, err
	}
	if err := c.exec(ctx, touchFile); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot read the SQLite database %s: %w", s.path, err)
	}
	return c, nil
}

func (s *source) open(parameters string) (*conn, error) {
	uri := neturl.URL{Scheme: "file", Path: s.path, RawQuery: parameters}
	opened, err := (&sqlite.Driver{}).Open(uri.String())
	if err != nil {
		return nil, fmt.Errorf("cannot open the SQLite database %s: %w", s.path, err)
	}
	return &conn{source: s, wire: opened.(driverConn)}, nil
}

type driverConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// Quote uses backticks, since SQLite reads an unknown name in double quotes as a string.
func (*source) Quote(name string) string { return db.Enclose("`", name) }

func (*source) Literal(t record.Type, value string) string {
	blob := "X'" + hex.EncodeToString([]byte(value)) + "'"
	switch {
	case db.IsBareNumber(t, value):
		return value
	case t == record.Binary:
		return blob
	case strings.Contains(value, "\x00"):
		return "CAST(" + blob + " AS TEXT)"
	default:
		return db.Enclose("'", value)
	}
}

func (*source) SplitKey(expression string, column record.Column) (string, record.Column) {
	return expression, column
}

func (*source) Sample(_ *db.Table, fraction float64) (clause, condition string) {
	return "", fmt.Sprintf("(random() & 4294967295) < %.0f", fraction*(1<<32))
}

func (*source) Direct() *db.DirectForm { return nil }

func (*source) IsEmbedded() bool { return true }

func (*source) Close() {}
