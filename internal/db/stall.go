package db

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

const (
	// defaultStallLimit is longer than the slowest query that a nightly job can afford.
	defaultStallLimit = 12 * time.Hour

	// ticksPerTimeout is how often a Watch looks at its connection within the timeout.
	ticksPerTimeout = 4
	// A server may have answered just before it was asked, or be too busy for one login. So it is asked again, a tick later.
	idleReportsNeeded, unreachableReportsNeeded = 2, 3

	// CloseTimeout is how long a connection that is being closed waits for the server.
	CloseTimeout = 3 * time.Second
	// EndTimeout bounds the work of ending a session from another connection.
	EndTimeout = 5 * time.Second
)

// StallTimeouts say how long to wait for a connection that is open, but moves no byte.
type StallTimeouts struct {
	// Timeout is the silence after which the server is asked. Zero turns that off.
	Timeout time.Duration
	// Limit is the silence after which we give up, if the server can't say whether it is working. Zero is none.
	Limit time.Duration
	Log   logline.Logger
}

// StallTimeouts reads the properties.
func (o Options) StallTimeouts() (StallTimeouts, error) {
	timeout, timeoutErr := o.Properties.StallTimeout()
	limit, limitErr := o.Properties.StallLimit(defaultStallLimit)
	return StallTimeouts{Timeout: timeout, Limit: limit, Log: o.Log}, errors.Join(timeoutErr, limitErr)
}

// Activity is what a server says of a session.
type Activity int

const (
	// Unknown means that the server is there, but can't tell.
	Unknown Activity = iota
	// Working includes waiting for a lock.
	Working
	// Idle means that the session waits for the network, as we do, or is gone.
	Idle
	// Unreachable means that no other connection gets an answer either.
	Unreachable
)

// Report is an Activity, and a clause that says it to a user.
type Report struct {
	Activity Activity
	Detail   string
}

// WorkingReport takes the server's own word for the session's state.
func WorkingReport(state string) Report {
	return Report{Activity: Working, Detail: fmt.Sprintf("the server is still working for it (%s)", state)}
}

// IdleReport takes the server's own word for the session's state.
func IdleReport(state string) Report {
	return Report{Activity: Idle, Detail: fmt.Sprintf("the server is waiting for it too (%s), so the network between has stalled", state)}
}

// GoneReport is for a session that the server does not list.
func GoneReport() Report {
	return Report{Activity: Idle, Detail: "the server has nothing running for it"}
}

// UnknownReport takes the reason why the server can't tell.
func UnknownReport(reason error) Report {
	return Report{Activity: Unknown, Detail: fmt.Sprintf("it is not known whether the server is working for it (%v)", reason)}
}

// UnreachableReport takes the error of another connection.
func UnreachableReport(cause error) Report {
	return Report{Activity: Unreachable, Detail: fmt.Sprintf("a new connection fails too (%v)", cause)}
}

// Watched is a connection that a Watch can ask about. Its methods run while the connection is in use.
type Watched interface {
	// Inspect asks the server on another connection, and bounds its own time.
	Inspect(ctx context.Context) Report
	// Drop ends the session on the server if it can, and then makes the call that waits fail.
	Drop()
}

// Watch notices that a connection has stalled. Only the time between Enter and Leave counts,
// so a caller that is slow to ask for more is never taken for a stall.
type Watch struct {
	// waiting counts the calls that wait for the network, and moves those that have returned.
	waiting atomic.Int32
	moves   atomic.Uint64
	cause   atomic.Pointer[error]

	cancel context.CancelFunc
	ended  chan struct{}
}

// Enter marks the start of a wait for the network.
func (w *Watch) Enter() { w.waiting.Add(1) }

// Leave marks the end of one.
func (w *Watch) Leave() {
	w.moves.Add(1)
	w.waiting.Add(-1)
}

// Err says why the connection was dropped, and is nil if it was not. It matches ErrConnectionLost.
func (w *Watch) Err() error {
	if cause := w.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

// Start watches until Stop. name says which connection it is, as in "connection 7 to MySQL at db:3306".
func (w *Watch) Start(timeouts StallTimeouts, name string, watched Watched) {
	if timeouts.Timeout == 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	w.ended = make(chan struct{})
	go func() {
		defer close(w.ended)
		if cause := w.awaitStall(ctx, timeouts, name, watched); cause != nil {
			w.cause.Store(&cause)
			watched.Drop()
		}
	}()
}

// Stop waits for a Drop that is under way. It may be called twice, and without Start.
func (w *Watch) Stop() {
	if w.cancel != nil {
		w.cancel()
		<-w.ended
	}
}

// awaitStall returns nil if ctx ends first. It counts ticks and not time, so that a process that was frozen sees no silence.
func (w *Watch) awaitStall(ctx context.Context, timeouts StallTimeouts, name string, watched Watched) error {
	ticker := time.NewTicker(timeouts.Timeout / ticksPerTimeout)
	defer ticker.Stop()
	var current *silence
	var moves uint64
	isSilent := func() bool { return w.waiting.Load() > 0 && w.moves.Load() == moves }
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if current == nil || !isSilent() {
			moves = w.moves.Load()
			current = &silence{StallTimeouts: timeouts, name: name, nextInspection: timeouts.Timeout}
			continue
		}
		current.length += timeouts.Timeout / ticksPerTimeout
		if current.length < current.nextInspection {
			continue
		}
		report := watched.Inspect(ctx)
		if ctx.Err() != nil || !isSilent() {
			continue
		}
		if err := current.judge(report); err != nil {
			return err
		}
	}
}

// silence is one stretch of time without a byte.
type silence struct {
	StallTimeouts
	name string
	// The others are values of length.
	length, nextInspection, nextWarning time.Duration
	// last has been reported repeats times in a row.
	last    Activity
	repeats int
}

// judge returns an error if the connection is to be dropped.
func (s *silence) judge(report Report) error {
	if report.Activity != s.last {
		s.last = report.Activity
		s.repeats = 0
	}
	s.repeats++
	facts := fmt.Sprintf("%s has been silent for %v, and %s", s.name, s.length, report.Detail)
	switch {
	case s.last == Idle && s.repeats == idleReportsNeeded, s.last == Unreachable && s.repeats == unreachableReportsNeeded:
		return fmt.Errorf("%w: %s", ErrConnectionLost, facts)
	case s.last == Unknown && s.Limit > 0 && s.length >= s.Limit:
		return fmt.Errorf("%w: %s; if the query is that slow, raise %s", ErrConnectionLost, facts, hadoopconf.StallLimitKey)
	}

	outlook := "Asking again before giving it up."
	if s.last == Working || s.last == Unknown {
		s.nextInspection = s.length + s.Timeout
		outlook = "Waiting on."
	}
	if s.last == Unknown && s.Limit > 0 {
		outlook = fmt.Sprintf("Waiting for up to %v, which is %s.", s.Limit, hadoopconf.StallLimitKey)
	}
	if s.length >= s.nextWarning {
		s.nextWarning = 2 * s.length
		s.Log.Warnf(warning.Silent, "The %s. %s", facts, outlook)
	}
	return nil
}
