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
	// opened gets each one that could be opened, and is closed after the last attempt.
	opened chan C
	cancel context.CancelFunc
}

// Start calls open count times, all at once, and does not wait. It may be called once.
// A failure only leaves one fewer. Its cause, such as a limit on connections, may have passed by the time that one is needed.
func (s *Spares[C]) Start(ctx context.Context, count int, open func(context.Context) (C, error)) {
	ctx, s.cancel = context.WithCancel(ctx)
	s.opened = make(chan C, count)
	var opening sync.WaitGroup
	for range count {
		opening.Go(func() {
			if conn, err := open(ctx); err == nil {
				s.opened <- conn
			}
		})
	}
	go func() {
		opening.Wait()
		close(s.opened)
	}()
}

// Take waits for the next one, which the caller closes. isThere is false if none is left.
func (s *Spares[C]) Take() (conn C, isThere bool) {
	if s.opened == nil {
		return conn, false
	}
	conn, isThere = <-s.opened
	return conn, isThere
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
	for conn := range s.opened {
		closing.Go(conn.Close)
	}
	closing.Wait()
}
