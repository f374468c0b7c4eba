package mysql

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"sqoop/internal/db"
)

// Error numbers that change what we do.
const (
	tooManyConnections = 1040
	databaseDenied     = 1044
	tableNotLocked     = 1100
	noSuchTable        = 1146
	unknownVariable    = 1193
	lockWaitTimeout    = 1205
)

var remedies = map[uint16]string{
	tooManyConnections: "lower -m, or raise max_connections",
	databaseDenied:     "check the database's name in --connect, and the account's grants",
	1045:               "check --username and the password",
	1046:               "name the database in --connect, as in jdbc:mysql://HOST/DATABASE",
	1049:               "check the database's name in --connect",
	1060:               "give the query's columns distinct names",
	1142:               "grant the account SELECT on a table to import, or INSERT and UPDATE on one to export",
	1226:               "lower -m, or raise the account's limit",
	1412:               "the table was altered during the run, so run it again",
}

type serverError struct{ *mysql.MySQLError }

func (e serverError) Error() string {
	message := fmt.Sprintf("%s (MySQL error %d)", e.Message, e.Number)
	if remedy := remedies[e.Number]; remedy != "" {
		return message + "; " + remedy
	}
	return message
}

func hasNumber(err error, number uint16) bool {
	server, ok := errors.AsType[serverError](err)
	return ok && server.Number == number
}

// wasStopped reports whether a KILL QUERY or one of the server's time limits ended the statement.
func wasStopped(err error) bool {
	const interrupted, outOfTime = 1317, 1969
	return hasNumber(err, interrupted) || hasNumber(err, outOfTime) || hasNumber(err, lockWaitTimeout)
}

func (c *conn) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if server, ok := errors.AsType[*mysql.MySQLError](err); ok {
		err = serverError{server}
		if server.Number == tableNotLocked {
			return err // which proveLock expects, while writers wait
		}
		// A server that is ending the session may report that first, under any of several numbers.
		probe, cancel := context.WithTimeout(ctx, stopTimeout)
		defer cancel()
		if c.wire.Ping(probe) == nil {
			return err
		}
	}
	c.Close()
	if stall := c.watch.Err(); stall != nil {
		return stall
	}
	return fmt.Errorf("%w: %w", db.ErrConnectionLost, c.cause.or(err))
}

func (c *conn) explainConnect(err error) error {
	server := "MySQL at " + c.address
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return db.ConnectError(server, serverError{refusal}, remedies[refusal.Number] != "" && refusal.Number != tooManyConnections)
	}
	if errors.Is(err, mysql.ErrCleartextPassword) {
		return db.ConnectError(server, errors.New("the account needs its password sent as it is; add sslMode=REQUIRED to the URL"), true)
	}
	return db.UnreachableError(server, c.cause.or(err))
}
