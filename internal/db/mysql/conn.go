package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// stopTimeout bounds the work of stopping a query.
const stopTimeout = 5 * time.Second

// driverConn is the part of the driver's connection that we use. database/sql would copy every value.
type driverConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.Validator
}

type conn struct {
	*source
	wire    driverConn
	socket  net.Conn
	address string
	// id and server identify the session, so that another connection can stop its query.
	id, server string
	// zone is the one that TIMESTAMP values are in, or nil if they are left unconverted.
	zone  *time.Location
	cause lastMessage
}

// lastMessage keeps what the driver logs, since its error only says "invalid connection".
type lastMessage struct {
	mu   sync.Mutex
	text string
}

func (m *lastMessage) Print(parts ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.text == "" {
		m.text = fmt.Sprint(parts[len(parts)-1])
	}
}

func (m *lastMessage) or(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.text != "" && errors.Is(err, mysql.ErrInvalidConn) {
		return errors.New(m.text)
	}
	return err
}

func (s *source) Connect(ctx context.Context) (db.Conn, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// connect tries the URL's hosts in order.
func (s *source) connect(ctx context.Context) (c *conn, err error) {
	for _, address := range s.addresses {
		if c, err = s.connectTo(ctx, address); !errors.Is(err, db.ErrConnectionLost) {
			break
		}
	}
	return c, err
}

func (s *source) connectTo(ctx context.Context, address string) (*conn, error) {
	c := &conn{source: s, address: address}
	config, secured := s.config.Clone(), false
	host, _, _ := net.SplitHostPort(address)
	config.Addr, config.Logger = address, &c.cause
	config.TLS, config.AllowFallbackToPlaintext = s.tls.config(host, func() { secured = true }), s.tls.mode == tlsPreferred
	// LDAP and PAM accounts need the password itself, which is safe only when TLS can't be left out.
	config.AllowCleartextPasswords = config.TLS != nil && !config.AllowFallbackToPlaintext
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		c.socket, err = db.Dial(ctx, network, address, s.silence)
		return c.socket, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	wire, err := connector.Connect(ctx)
	if err != nil {
		return nil, c.explainConnect(err)
	}
	c.wire = wire.(driverConn)
	if s.tls.expected && !secured {
		s.tls.warning.Do(func() {
			s.log.Warnf(warning.NoTLS, "The server offers no TLS, so the connection is not encrypted. To refuse that, add sslMode=REQUIRED to the URL.")
		})
	}
	if err := c.prepareSession(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *conn) prepareSession(ctx context.Context) error {
	for _, statement := range c.setup {
		if err := c.exec(ctx, statement); err != nil {
			return fmt.Errorf("cannot apply the URL's session settings: %w", err)
		}
	}
	rows, _, err := db.Rows(ctx, c,
		"SELECT CONNECTION_ID(), CONCAT_WS(':', @@hostname, @@port, @@server_id), IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)")
	if err != nil {
		return err
	}
	c.id, c.server = rows[0][0].String(), rows[0][1].String()
	switch c.timestampZone {
	case "":
	case serverZone:
		if c.zone, err = record.LoadZone(rows[0][2].String()); err != nil {
			return fmt.Errorf("connectionTimeZone=SERVER: %w", err)
		}
	default:
		c.zone, err = record.LoadZone(c.timestampZone)
	}
	return err
}

func (c *conn) exec(ctx context.Context, sql string) error {
	_, err := c.wire.ExecContext(ctx, sql, nil)
	return c.explain(ctx, err)
}

// killQueryAtEndOf returns the function that calls it off, or waits for it.
func (c *conn) killQueryAtEndOf(ctx context.Context) (release func()) {
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(killed)
		c.killQuery()
	})
	return func() {
		if !stop() {
			<-killed
		}
	}
}

// killQuery stops the running statement from another connection. A closed socket alone leaves the server working.
func (c *conn) killQuery() {
	if c.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	killer, err := c.connectTo(ctx, c.address)
	if err != nil {
		return
	}
	defer killer.Close()
	// Behind a load balancer, the id may be a stranger's on another server.
	if killer.server == c.server {
		_ = killer.exec(ctx, "KILL QUERY "+c.id)
	}
}

func (c *conn) Alive() bool { return c.wire.IsValid() }

func (c *conn) Close() { _ = c.wire.Close() }

func (c *conn) HasRows(ctx context.Context, from string) (bool, error) {
	return db.HasRowsByLimit(ctx, c, from)
}
