package hdfs

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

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

// RoundTrip shows a token only to the server that it is for.
func (k keyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(k.ctx)
	i := slices.IndexFunc(k.tokens, func(t *kerberos.Token) bool { return isKeyServiceAt(t.Service, request.URL) })
	if i >= 0 {
		request.Header.Set("X-Hadoop-Delegation-Token", encodeToken(k.tokens[i]))
	}
	return http.DefaultTransport.RoundTrip(request)
}

func encodeToken(token *kerberos.Token) string {
	var encoded []byte
	for _, part := range [][]byte{token.Identifier, token.Password, []byte(token.Kind), []byte(token.Service)} {
		encoded = writable.AppendText(encoded, part)
	}
	return base64.RawURLEncoding.EncodeToString(encoded)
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
