package db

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
