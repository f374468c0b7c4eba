package db

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqoop/internal/logline"
	"sqoop/internal/secret"
	"sqoop/internal/suggest"
	"sqoop/internal/warning"
)

// URL is a parsed JDBC URL. It may hold a password anywhere, so no error quotes a part that was not understood.
type URL struct {
	// Scheme is the word after "jdbc:", in lower case.
	Scheme string
	// Rest is everything between the scheme and the parameters.
	Rest string
	// Text and Extra are as they were given, for a driver that reads them itself.
	Text   string
	Extra  map[string]string
	params map[string]parameter
	// hasStrayAt is set if a parameter's name has an @, and so is really the end of a login.
	hasStrayAt bool
}

// parameter has no spelling if its name may be the tail of a password.
type parameter struct {
	spelling, value string
	followsSecret   bool
}

var urlPattern = regexp.MustCompile(`(?si)^jdbc:([a-z0-9_-]+):([^?]*)\??(.*)$`)

var plainName = regexp.MustCompile(`^[\w.-]*$`)

// ParseURL reads a JDBC URL. The URL's own parameters win over extra.
func ParseURL(text string, extra map[string]string) (URL, error) {
	match := urlPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return URL{}, errors.New("--connect is not a JDBC URL; write it like jdbc:mysql://HOST/DATABASE, jdbc:postgresql://HOST/DATABASE or jdbc:sqlite:PATH")
	}
	u := URL{
		Scheme: strings.ToLower(match[1]),
		Rest:   match[2],
		Text:   match[0],
		Extra:  extra,
		params: map[string]parameter{},
	}
	for name, value := range extra {
		u.params[strings.ToLower(name)] = parameter{spelling: name, value: value}
	}
	afterSecret := false
	mayHoldLogin := secret.MayEndLogin(match[3])
	for pair := range strings.SplitSeq(strings.ReplaceAll(match[3], "&amp;", "&"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		key := strings.ToLower(name)
		p := parameter{spelling: name, value: unescape(value), followsSecret: afterSecret}
		if afterSecret || mayHoldLogin || !plainName.MatchString(name) {
			p.spelling = ""
		}
		u.hasStrayAt = u.hasStrayAt || !afterSecret && strings.Contains(name, "@")
		afterSecret = afterSecret || secret.IsName(key)
		if key != "password" && strings.Contains(strings.ToLower(value), "password=") {
			return URL{}, errors.New("the URL's parameters must be separated by &")
		}
		if name != "" {
			u.params[key] = p
		}
	}
	return u, nil
}

// unescape keeps a plus sign, as in serverTimezone=GMT+8, and a percent sign that starts no escape.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

var serverPattern = regexp.MustCompile(`(?s)^(?:[a-z]+:)?//(?:(.*)@)?([^/]*)/?(.*)$`)
var hostPattern = regexp.MustCompile(`^(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]*))(?::(\d{1,5})?)?$`)

// Server reads //[user[:password]@]host[:port][,host…]/database, or a database's name alone.
func (u URL) Server(defaultPort string) (addresses []string, database string, err error) {
	if u.hasStrayAt {
		return nil, "", errors.New("the URL has an @ among its parameters' names; write a ? in a password as %3F")
	}
	match := serverPattern.FindStringSubmatch(u.Rest)
	if match == nil {
		match = []string{"", "", "", u.Rest}
	}
	// What passes for a login may be a parameter that lacks its question mark, and has an @ in its value.
	if secret.HoldsParameter(match[1]) {
		return nil, "", fmt.Errorf("the URL's parameters must follow a ?; write it like jdbc:%s://HOST/DATABASE?NAME=VALUE&NAME=VALUE", u.Scheme)
	}
	if user, password, _ := strings.Cut(match[1], ":"); user != "" {
		u.params["user"] = parameter{value: unescape(user)}
		u.params["password"] = parameter{value: unescape(password)}
	}
	for host := range strings.SplitSeq(match[2], ",") {
		parts := hostPattern.FindStringSubmatch(host)
		if parts == nil {
			return nil, "", fmt.Errorf("the URL's host is malformed; write it like jdbc:%s://HOST:%s/DATABASE?NAME=VALUE", u.Scheme, defaultPort)
		}
		name := parts[1] + parts[2]
		port := parts[3]
		if name == "" {
			name = "localhost"
		}
		if port == "" {
			port = defaultPort
		}
		addresses = append(addresses, net.JoinHostPort(name, port))
	}
	database = strings.TrimSuffix(match[3], "/")
	if strings.ContainsAny(database, ";&=/@") {
		return nil, "", fmt.Errorf("the URL's database name is malformed; write it like jdbc:%s://HOST/DATABASE?NAME=VALUE&NAME=VALUE", u.Scheme)
	}
	return addresses, unescape(database), nil
}

// Param returns the first of the named parameters that is set. Letter case is ignored.
func (u URL) Param(names ...string) string {
	for _, name := range names {
		if p := u.params[strings.ToLower(name)]; p.value != "" {
			return p.value
		}
	}
	return ""
}

// Has reports whether a parameter is there, even without a value.
func (u URL) Has(name string) bool {
	_, ok := u.params[strings.ToLower(name)]
	return ok
}

// Params reads typed parameters, and keeps the first error for Err.
type Params struct {
	URL
	err error
}

// Choice returns the one of choices that the parameter names, or "". Letter case, - and _ are ignored.
func (p *Params) Choice(name string, choices ...string) string {
	plain := strings.NewReplacer("-", "", "_", "")
	value := p.Param(name)
	for _, choice := range choices {
		if strings.EqualFold(plain.Replace(value), plain.Replace(choice)) {
			return choice
		}
	}
	if value != "" {
		p.Fail(fmt.Errorf("the URL parameter %s must be one of %s", name, strings.Join(choices, ", ")))
	}
	return ""
}

// Bool reads true or false.
func (p *Params) Bool(name string, fallback bool) bool {
	choice := p.Choice(name, "true", "false", "yes", "no", "1", "0")
	return choice == "true" || choice == "yes" || choice == "1" || choice == "" && fallback
}

// Duration reads a whole number of units, or returns 0.
func (p *Params) Duration(name string, unit time.Duration) time.Duration {
	n, err := strconv.ParseUint(p.Param(name), 10, 31)
	if err != nil && p.Param(name) != "" {
		p.Fail(fmt.Errorf("the URL parameter %s must be a whole number", name))
	}
	return time.Duration(n) * unit
}

// Fail records an error, unless there is one already.
func (p *Params) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Err is the first error.
func (p *Params) Err() error { return p.err }

// WarnOfUnknown names the parameters that are not among the space-separated known ones. JDBC drivers ignore them.
func (u URL) WarnOfUnknown(log logline.Logger, known string) {
	names := strings.Fields("user password " + known)
	for _, key := range slices.Sorted(maps.Keys(u.params)) {
		p := u.params[key]
		switch {
		case slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) }):
		case p.spelling == "" && !p.followsSecret:
			log.Warnf(warning.NoEffect, "A URL parameter is unknown, and has no effect. It is not shown, since it may be part of a password.")
		case p.spelling == "":
			log.Warnf(warning.NoEffect, "A URL parameter after the password is unknown, and has no effect. Write an & in a password as %%26.")
		default:
			log.Warnf(warning.NoEffect, "The URL parameter %s is unknown, and has no effect%s.", p.spelling, suggest.Hint(p.spelling, names))
		}
	}
}
