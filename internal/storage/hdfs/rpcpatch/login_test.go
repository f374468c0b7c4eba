package rpcpatch

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	krbclient "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

const saslSuccess, saslNegotiate = 0, 1

func saslMessage(state uint64, token []byte) []byte {
	return withBytes(withNumber(nil, saslStateField, state), saslTokenField, token)
}

// negotiation is a namenode's list of ways to log in. The token's challenge tells the protection that it wants.
func negotiation(t *testing.T, protection string) []byte {
	challenge := `realm="default",nonce="once",qop="` + protection + `",charset=utf-8,algorithm=md5-sess`
	return encode(t, "common.RpcSaslProto", fmt.Sprintf(`state: NEGOTIATE
		auths {method: "TOKEN" mechanism: "DIGEST-MD5" protocol: "" serverId: "default" challenge: %q}
		auths {method: "KERBEROS" mechanism: "GSSAPI"}`, challenge))
}

// serverProof is RFC 2831's response-auth to a client's response.
func serverProof(token *gohdfs.Token, response []byte) []byte {
	setting := func(name string) string {
		match := regexp.MustCompile(name + `="([^"]*)"`).FindSubmatch(response)
		if match == nil {
			return ""
		}
		return string(match[1])
	}
	encode := base64.StdEncoding.EncodeToString
	secret := md5.Sum([]byte(encode(token.Identifier) + ":default:" + encode(token.Password)))
	session := md5.Sum(fmt.Appendf(nil, "%s:once:%s", secret[:], setting("cnonce")))
	target := md5.Sum([]byte(":" + setting("digest-uri")))
	proof := md5.Sum(fmt.Appendf(nil, "%x:once:00000001:%s:auth:%x", session, setting("cnonce"), target))
	return fmt.Appendf(nil, "rspauth=%x", proof)
}

func TestALoginByTokenEndsAtTheNamenodesFirstAnswer(t *testing.T) {
	// The identifier has a version, three names, two dates and two numbers.
	token := &gohdfs.Token{Identifier: []byte("\x00\x03etl\x00\x00\x01\x01\x01\x01"), Password: []byte("secret"), Kind: gohdfs.HDFSDelegationTokenKind}
	start := func() *namenode {
		n := writableNamenode(t)
		n.logIn = func(state uint64, response []byte) []byte {
			if state == saslNegotiate {
				return negotiation(t, "auth")
			}
			if state != saslInitiate {
				broken(t, "token login", "the namenode got a step with the state %d", state)
			}
			return saslMessage(saslSuccess, serverProof(token, response))
		}
		return n
	}
	client := start().mustConnect("token login", gohdfs.ClientOptions{Token: token}, Options{HasToken: true})
	askForBlock(t, "token login", client)

	if _, err := start().connect(gohdfs.ClientOptions{Token: token}, Options{}); err == nil {
		broken(t, "token login", "the library now logs in without the patch")
	}
}

var sessionKey = types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: []byte("0123456789abcdef")}

const namenodeService = "hdfs/localhost"

// clientWithTickets needs no KDC, since it already has the ticket for the mock.
func clientWithTickets(t *testing.T) *krbclient.Client {
	cache := &credentials.CCache{}
	cache.DefaultPrincipal.Realm = "TEST"
	cache.DefaultPrincipal.PrincipalName = types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, "etl")
	for _, service := range []string{"krbtgt/TEST", namenodeService} {
		ticket := messages.Ticket{TktVNO: 5, Realm: "TEST", SName: types.NewPrincipalName(nametype.KRB_NT_SRV_INST, service)}
		ticket.EncPart = types.EncryptedData{EType: sessionKey.KeyType, Cipher: []byte("unread")}
		encoded, err := ticket.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		entry := &credentials.Credential{Key: sessionKey, Ticket: encoded, EndTime: time.Now().Add(time.Hour)}
		entry.Server.PrincipalName = ticket.SName
		cache.Credentials = append(cache.Credentials, entry)
	}
	client, err := krbclient.NewFromCCache(cache, config.New())
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// signAsServer makes a token of RFC 4121.
func signAsServer(payload []byte) []byte {
	const fromServer, checksumSize = 1, 12
	token := gssapi.WrapToken{Flags: fromServer, EC: checksumSize, Payload: payload}
	_ = token.SetCheckSum(sessionKey, keyusage.GSSAPI_ACCEPTOR_SEAL) // the library refuses a bad token
	encoded, _ := token.Marshal()
	return encoded
}

// fakeSecurity chooses protection, and leaves our packets as they are.
type fakeSecurity struct{ offer []byte }

func (s *fakeSecurity) Choose(offer []byte) ([]byte, error) {
	s.offer = slices.Clone(offer)
	return []byte("our choice"), nil
}

func (s *fakeSecurity) IsProtecting() bool                 { return s.offer != nil }
func (s *fakeSecurity) Wrap(packet []byte) ([]byte, error) { return packet, nil }

func (s *fakeSecurity) Unwrap(token []byte) ([]byte, error) {
	var parsed gssapi.WrapToken
	err := parsed.Unmarshal(token, true)
	return parsed.Payload, err
}

func TestALoginByTicketChoosesProtectionAndWrapsTheCalls(t *testing.T) {
	offer := []byte{2, 0, 0xff, 0xff} // signatures, and the longest message
	n := writableNamenode(t)
	n.wrap = signAsServer
	n.logIn = func(state uint64, token []byte) []byte {
		switch state {
		case saslNegotiate:
			return negotiation(t, "auth-int")
		case saslInitiate:
			return saslMessage(saslChallenge, signAsServer(offer))
		}
		if string(token) != "our choice" {
			broken(t, "Kerberos login", "the namenode got the choice %q", token)
		}
		return saslMessage(saslSuccess, nil)
	}
	security := &fakeSecurity{}
	last := &LastBlock{}
	library := gohdfs.ClientOptions{KerberosClient: clientWithTickets(t), KerberosServicePrincipleName: namenodeService}
	patch := Options{Security: security, LastBlock: last, ExcludedNodes: func() [][]byte { return nil }}
	askForBlock(t, "Kerberos login", n.mustConnect("Kerberos login", library, patch))

	if !bytes.HasPrefix(security.offer, offer) {
		broken(t, "Kerberos login", "the library's response holds %x, and not the offer %x", security.offer, offer)
	}
	if writes := n.writes(); len(unpack(writes[len(writes)-1])) != 3 {
		broken(t, "Kerberos login", "the library now wraps its calls by itself")
	}
	if pipeline := last.Pipeline(false); pipeline["127.0.0.1:9866"] == nil {
		broken(t, "block reply", "the pipeline in a wrapped reply is %q", pipeline)
	}
}
