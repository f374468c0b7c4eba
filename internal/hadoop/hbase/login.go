package hbase

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"sqoop/internal/hadoop/kerberos"
	"sqoop/internal/hadoop/sasl"
)

// logIn speaks SASL's GSSAPI mechanism, and then protects the stream if the server asks for that.
func (c *Client) logIn(to *conn, service string) error {
	security, greeting, err := c.greet(service)
	if err != nil {
		if !errors.Is(err, kerberos.ErrKDCUnreachable) {
			err = final{err}
		}
		return err
	}
	if _, err := to.socket.Write(sasl.AppendFrame(nil, greeting)); err != nil {
		return err
	}
	challenge, err := readChallenge(to.socket)
	if err != nil {
		return err
	}
	offer, err := security.Unwrap(challenge)
	if err != nil {
		return err
	}
	choice, err := security.Choose(offer)
	if err != nil {
		return err
	}
	_, err = to.socket.Write(sasl.AppendFrame(nil, choice))
	if security.IsProtecting() {
		to.stream = &sasl.Frames{In: to.socket, Out: to.socket, Security: security}
	}
	return err
}

func (c *Client) greet(service string) (*kerberos.Context, []byte, error) {
	identity, err := kerberos.Configured(c.site)
	if err != nil {
		return nil, nil, err
	}
	client, err := identity.Client()
	if err != nil {
		return nil, nil, err
	}
	security, err := identity.NewContext(client, service)
	if err != nil {
		return nil, nil, err
	}
	greeting, err := security.Greeting()
	return security, greeting, err
}

// readChallenge reads a status, and then a token or an exception's class and text.
func readChallenge(in io.Reader) ([]byte, error) {
	var status [4]byte
	if _, err := io.ReadFull(in, status[:]); err != nil {
		return nil, err
	}
	challenge, err := sasl.ReadFrame(in)
	if status == [4]byte{} && err == nil {
		return challenge, nil
	}
	text, _ := sasl.ReadFrame(in)
	refusal := fmt.Errorf("HBase refused the Kerberos login (%.300s); "+
		"check hbase.security.authentication, the servers' principals and the clock", text)
	if bytes.Contains(text, []byte("replay")) { // two logins in one microsecond
		return nil, refusal
	}
	return nil, final{refusal}
}
