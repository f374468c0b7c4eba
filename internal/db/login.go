package db

import (
	"cmp"
)

// Login says which database to reach, and as whom. It is plain data, and any part of it may be secret.
type Login struct {
	// URL is a JDBC URL, and URLParams add to its parameters.
	URL       string
	URLParams map[string]string
	// User and Password win over those in the URL.
	User, Password string
	// ConnectorArgs are the arguments after "--".
	ConnectorArgs []string
}

// ParseURL reads the URL with its added parameters.
func (l Login) ParseURL() (URL, error) { return ParseURL(l.URL, l.URLParams) }

// Credentials returns the account to log in with. url is the login's own, after a call of its Server method,
// which finds an account that stands before the host.
func (l Login) Credentials(url URL) (user, password string) {
	return cmp.Or(l.User, url.Param("user")), cmp.Or(l.Password, url.Param("password"))
}
