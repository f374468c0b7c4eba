package hms

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/kerberos"
	"sqoop/internal/hadoop/sasl"
)

var errRefused = errors.New("refused the login")

// The statuses of the messages in Thrift's SASL.
const saslStart, saslOK, saslBad, saslFailed, saslComplete = 1, 2, 3, 4, 5

// mechanism is one way of logging in.
type mechanism struct {
	name, remedy string
	// answer is first called with no challenge. It says when it has no more to hear.
	answer func(challenge []byte) (response []byte, isLast bool, err error)
	// security, if set, may protect the later messages.
	security *kerberos.Context
}

func withPassword(user, password string) mechanism {
	return mechanism{
		name:   "PLAIN",
		remedy: "check --hs2-user and --hs2-password; for Kerberos, add ;principal=hive/_HOST@REALM to the URL",
		answer: func([]byte) ([]byte, bool, error) { return []byte("\x00" + user + "\x00" + password), true, nil },
	}
}

func withKerberos(identity *kerberos.Identity, principal, address string) (m mechanism, err error) {
	client, err := identity.Client()
	if err != nil {
		return m, err
	}
	service := kerberos.Service(principal, address)
	m = mechanism{name: "GSSAPI", remedy: "check that it uses Kerberos as " + service + ", and that this machine's clock is right"}
	m.security, err = identity.NewContext(client, service)
	m.answer = func(challenge []byte) (response []byte, isLast bool, err error) {
		if challenge == nil {
			response, err = m.security.Greeting()
		} else if response, err = m.security.Unwrap(challenge); err == nil {
			response, err = m.security.Choose(response)
		}
		return response, challenge != nil, err
	}
	return m, err
}

// hiveToken returns the job's delegation token for HiveServer2 or for the metastore, or nil.
func hiveToken(site hadoopconf.Client, isForServer bool) (*kerberos.Token, error) {
	tokens, err := kerberos.Tokens(site, "HIVE_DELEGATION_TOKEN")
	i := slices.IndexFunc(tokens, func(t *kerberos.Token) bool { return (t.Service == "hiveserver2ClientToken") == isForServer })
	if i < 0 {
		return nil, err
	}
	return tokens[i], nil
}

// withToken speaks DIGEST-MD5 (RFC 2831), without its protection of messages.
func withToken(token *kerberos.Token) mechanism {
	var proof string
	answer := func(challenge []byte) ([]byte, bool, error) {
		setting := func(name string) string {
			_, rest, _ := strings.Cut(","+string(challenge), ","+name+`="`)
			value, _, _ := strings.Cut(rest, `"`)
			return value
		}
		switch {
		case challenge == nil:
			return nil, false, nil
		case proof != "" && string(challenge) == "rspauth="+proof:
			return nil, true, nil
		case proof != "":
			return nil, false, errors.New("it does not know the token's secret")
		case !slices.Contains(strings.Split(setting("qop"), ","), "auth"):
			return nil, false, fmt.Errorf("it %w: a delegation token can't be used where messages must be protected; "+
				"give --keytab", errRefused)
		}
		const uri = "null/default"
		encode := base64.StdEncoding.EncodeToString
		nonce := setting("nonce")
		ours := rand.Text()
		secret := md5.Sum(fmt.Appendf(nil, "%s:default:%s", encode(token.Identifier), encode(token.Password)))
		digest := func(method string) string {
			session := md5.Sum(fmt.Appendf(nil, "%s:%s:%s", secret[:], nonce, ours))
			target := md5.Sum([]byte(method + ":" + uri))
			return fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%x:%s:00000001:%s:auth:%x", session, nonce, ours, target)))
		}
		proof = digest("")
		const response = `charset=utf-8,username="%s",realm="default",nonce="%s",nc=00000001,cnonce="%s",` +
			`digest-uri="%s",response=%s,qop=auth`
		return fmt.Appendf(nil, response, encode(token.Identifier), nonce, ours, uri, digest("AUTHENTICATE")), false, nil
	}
	return mechanism{
		name:   "DIGEST-MD5",
		remedy: "the delegation token may have expired; run the job again, or give --keytab",
		answer: answer,
	}
}

// login negotiates. Messages are frames after that.
func (c *conn) login(ctx context.Context, m mechanism) error {
	stream := &sasl.Frames{In: c.in, Out: c.socket}
	err := c.bounded(ctx, func() error {
		pending := sasl.AppendFrame([]byte{saslStart}, []byte(m.name))
		status := byte(saslOK)
		var challenge []byte
		for isLast := false; status != saslComplete || !isLast; pending = nil {
			response, isAnswered, err := m.answer(challenge)
			isLast = isAnswered
			if err != nil || status == saslComplete {
				return err
			}
			ourStatus := byte(saslOK)
			if isLast {
				ourStatus = saslComplete
			}
			pending = sasl.AppendFrame(append(pending, ourStatus), response)
			if _, err := c.socket.Write(pending); err != nil {
				return err
			}
			if status, challenge, err = c.hear(m); err != nil {
				return err
			}
		}
		return nil
	})
	if m.security != nil && m.security.IsProtecting() {
		stream.Security = m.security
	}
	c.stream = stream
	return err
}

func (c *conn) hear(m mechanism) (status byte, message []byte, err error) {
	if status, err = c.in.ReadByte(); err != nil {
		return 0, nil, err
	}
	if status < saslOK || status > saslComplete {
		return 0, nil, errors.New("it does not speak SASL; if its authentication is NOSASL, add ;auth=noSasl to the URL")
	}
	message, err = sasl.ReadFrame(c.in)
	if err == nil && (status == saslBad || status == saslFailed) {
		err = fmt.Errorf("%s %w: %.1000s; %s", c.server, errRefused, message, m.remedy)
	}
	return status, message, err
}
