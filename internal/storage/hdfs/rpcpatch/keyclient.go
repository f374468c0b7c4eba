package rpcpatch

import (
	"net/http"
	"reflect"

	gohdfs "github.com/colinmarc/hdfs/v2"
)

// keyClientField is the private field of the library's Client through which it calls the key servers.
const keyClientField = "http"

// SetKeyTransport makes a client send its requests to the key servers of encryption zones through a transport.
func SetKeyTransport(client *gohdfs.Client, transport http.RoundTripper) {
	field := reflect.ValueOf(client).Elem().FieldByName(keyClientField)
	if field.IsValid() && field.Type() == reflect.TypeFor[*http.Client]() {
		(*http.Client)(field.UnsafePointer()).Transport = transport
	}
}
