package hdfs

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"sqoop/internal/hadoop/kerberos"
	"sqoop/internal/hadoop/writable"
)

const keyTokenKind = "kms-dt"

// keyTokens log a job in to the key servers of encryption zones, which the library can do only by ticket.
type keyTokens []*kerberos.Token

// keyTransport carries a client's requests to the key servers, and ends them with the client.
type keyTransport struct {
	ctx    context.Context
	tokens keyTokens
}

// lendTo reaches for a private field, since the library has no option for the client that calls the key servers.
func (k keyTransport) lendTo(client *gohdfs.Client) {
	if field := reflect.ValueOf(client).Elem().FieldByName("http"); field.IsValid() && field.Type() == reflect.TypeFor[*http.Client]() {
		(*http.Client)(field.UnsafePointer()).Transport = k
	}
}

// RoundTrip shows a token only to the server that it is for.
func (k keyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	tokens := k.tokens
	request = request.Clone(k.ctx)
	if i := slices.IndexFunc(tokens, func(t *kerberos.Token) bool { return isKeyServiceAt(t.Service, request.URL) }); i >= 0 {
		var encoded []byte
		for _, part := range [][]byte{tokens[i].Identifier, tokens[i].Password, []byte(tokens[i].Kind), []byte(tokens[i].Service)} {
			encoded = writable.AppendText(encoded, part)
		}
		request.Header.Set("X-Hadoop-Delegation-Token", base64.RawURLEncoding.EncodeToString(encoded))
	}
	return http.DefaultTransport.RoundTrip(request)
}

var keyProvider = regexp.MustCompile(`^kms://(https?)@([^:/]+)(?::(\d+))?`)

// isKeyServiceAt takes the provider's URI, as in kms://https@a;b:9600/kms, or the address that older Hadoops write.
func isKeyServiceAt(service string, server *url.URL) bool {
	parts := keyProvider.FindStringSubmatch(service)
	if parts == nil {
		return isServiceAt(service, server.Host)
	}
	scheme := parts[1]
	hosts := strings.Split(parts[2], ";")
	port := parts[3]
	return scheme == server.Scheme && slices.Contains(hosts, server.Hostname()) && (port == "" || port == server.Port())
}
