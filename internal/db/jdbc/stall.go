package jdbc

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"sqoop/internal/db"
)

var errHelperSilent = errors.New("the Java helper does not answer")

// startWatch must come before the connection's first request.
func (c *conn) startWatch() error {
	stallTimeouts, err := c.StallTimeouts()
	if err != nil {
		return err
	}
	c.dropped = make(chan struct{})
	c.watch.Start(stallTimeouts, fmt.Sprintf("JDBC connection %d", c.session.id), c)
	return nil
}

// Inspect is for the watch. JDBC has no call that shows another session, so it finds only whether anybody answers.
func (c *conn) Inspect(ctx context.Context) db.Report {
	if !c.session.answers(ctx) {
		return db.UnreachableReport(errHelperSilent)
	}
	other := &conn{source: c.source, session: c.session.newSession()}
	defer other.Close()
	if err := other.connect(ctx); errors.Is(err, errNoAnswer) || isOfNetwork(err) {
		return db.UnreachableReport(err)
	}
	return db.UnknownReport(errors.New("JDBC has no way to ask"))
}

// isOfNetwork leaves out 08004, by which a server that is there rejects one more session.
func isOfNetwork(err error) bool {
	failure, isJava := errors.AsType[*javaError](err)
	return isJava && errors.Is(err, db.ErrConnectionLost) && failure.state != "08004"
}

// Drop is for the watch. Close then cancels the statement, and the session ends at the latest with the helper.
func (c *conn) Drop() {
	if !c.session.answers(context.Background()) {
		_ = syscall.Kill(-c.session.command.Process.Pid, syscall.SIGKILL)
	}
	close(c.dropped)
}

// answers reports whether the helper itself is running. If it is frozen, even a write to it may wait, until it is killed.
func (p *process) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, db.ConnectTimeout)
	defer cancel()
	s := p.newSession()
	defer s.forget()
	go s.send(newRequest("close"))
	select {
	case <-s.replies:
		return true
	case <-p.ended:
		return true // which the connection learns by itself
	case <-ctx.Done():
		return false
	}
}
