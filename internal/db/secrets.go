package db

import (
	"regexp"
	"strings"

	"sqoop/internal/secret"
)

var userInfo = regexp.MustCompile(`(?s)^([^?]*?//[^:/?]*):[^?]*@`)

// withSemicolons is SQL Server's form, in which what follows the colon is a port, and a user's name may hold an @.
var withSemicolons = regexp.MustCompile(`^[^?@]*;\w+=`)

// SecretsIn finds the secrets in any vendor's URL.
func SecretsIn(url string) []string { return secret.In(url) }

// WithoutPassword takes the account's password out of a URL, and reports whether it had one.
func WithoutPassword(url string) (string, bool) {
	kept := userInfo.ReplaceAllString(url, "$1@")
	if withSemicolons.MatchString(url) {
		kept = url
	}
	address, query, _ := strings.Cut(kept, "?")
	var parameters []string
	found := kept != url
	inPassword := false
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		// What follows without an = is the rest of a password whose & was not escaped.
		name, _, hasValue := strings.Cut(pair, "=")
		inPassword = strings.EqualFold(name, "password") || inPassword && !hasValue
		if inPassword {
			found = true
		} else {
			parameters = append(parameters, pair)
		}
	}
	if !found {
		return url, false
	}
	return strings.TrimSuffix(address+"?"+strings.Join(parameters, "&"), "?"), true
}
