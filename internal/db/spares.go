package db

import (
	"context"
	"sync"
	"time"
)

// Preconnector is a Database that can log a snapshot's readers in while the first connection is still planning.
type Preconnector interface {
	// Preconnect is Connect, and also starts to open that many spare connections, which the first one's OpenSnapshot uses.
	// They start only once the server has accepted the first login, so that a wrong password is tried only once.
	// closeSpares closes those that are unused. It must be called, and may be called twice.
	Preconnect(ctx context.Context, spares int) (conn Conn, closeSpares func(), err error)
}

// Preconnect opens no spare connections to a database that can't use them.
func Preconnect(ctx context.Context, database Database, spares int) (conn Conn, closeSpares func(), err error) {
	if preconnector, isThere := database.(Preconnector); isThere && spares > 0 {
		return preconnector.Preconnect(ctx, spares)
	}
	conn, err = database.Connect(ctx)
	return conn, func() {}, err
}

// Spares are connections that are opened in the background, before they are needed. The zero value has none.
// Once Start has returned, several goroutines may use it.
type Spares[C Conn] struct {
	// opened gets each outcome, and is closed after the last. The failures come last, since not every spare may be needed.
	opened chan spare[C]
	cancel context.CancelFunc
}

type spare[C Conn] struct {
	conn C
	err  error
}

// Start calls open count times, all at once, and does not wait. It may be called once.
func (s *Spares[C]) Start(ctx context.Context, count int, open func(context.Context) (C, error)) {
	ctx, s.cancel = context.WithCancel(ctx)
	s.opened = make(chan spare[C], count)
	failures := make([]error, count)
	var opening sync.WaitGroup
	for i := range count {
		opening.Go(func() {
			conn, err := open(ctx)
			failures[i] = err
			if err == nil {
				s.opened <- spare[C]{conn: conn}
			}
		})
	}
	go func() {
		opening.Wait()
		for _, err := range failures {
			if err != nil {
				s.opened <- spare[C]{err: err}
			}
		}
		close(s.opened)
	}()
}

// Take waits for the next one, which the caller closes, or for the error that opening it met. isThere is false if none is left.
func (s *Spares[C]) Take() (conn C, isThere bool, err error) {
	if s.opened == nil {
		return conn, false, nil
	}
	next, isThere := <-s.opened
	return next.conn, isThere, next.err
}

// Close closes those that nobody took, and may be called twice.
// It gives a login some time to finish, since MySQL blocks a host that breaks too many off.
func (s *Spares[C]) Close() {
	if s.opened == nil {
		return
	}
	defer s.cancel()
	defer time.AfterFunc(CloseTimeout, s.cancel).Stop()
	var closing sync.WaitGroup
	for next := range s.opened {
		if next.err == nil {
			closing.Go(next.conn.Close)
		}
	}
	closing.Wait()
}
