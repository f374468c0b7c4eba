package secret

import (
	"regexp"
	"slices"
	"strings"
)

var userInfo = regexp.MustCompile(`(?s)^([^?]*?//[^:/?]*):[^?]*@`)

// withSemicolons is SQL Server's form, in which what follows the colon is a port, and a user's name may hold an @.
var withSemicolons = regexp.MustCompile(`^[^?@]*;\w+=`)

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

// loginsEnd is the @ before a host, and the slash after it.
var loginsEnd = regexp.MustCompile(`@[^&]*/`)

// MayEndLogin reports whether what follows a URL's first question mark may be the rest of a password that holds one.
func MayEndLogin(parameters string) bool { return loginsEnd.MatchString(parameters) }

var parameterStart = regexp.MustCompile(`[;&]\s*([\w.-]+)\s*=`)

// HoldsParameter reports whether a part of a URL has a parameter with a secret's name, after an & or a semicolon.
func HoldsParameter(part string) bool {
	return slices.ContainsFunc(parameterStart.FindAllStringSubmatch(part, -1), func(match []string) bool { return IsName(match[1]) })
}
