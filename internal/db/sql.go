package db

import (
	"fmt"
	"regexp"
	"strings"

	"sqoop/internal/record"
)

var numberPattern = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// IsBareNumber reports whether a value can stand in SQL without quotes.
func IsBareNumber(t record.Type, value string) bool {
	return t.IsNumber() && numberPattern.MatchString(value)
}

// Enclose puts text between quotes, doubling those inside.
func Enclose(quote, text string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

// TableName is one reading of what a user gave as --table. An empty Schema is the connection's own.
type TableName struct{ Schema, Name string }

// TableNames lists the readings to try: the name as it is, and then as SQL would read schema.table.
func TableNames(given string) []TableName {
	names := []TableName{{Name: given}}
	if schema, name, ok := strings.Cut(given, "."); ok && schema != "" && name != "" {
		names = append(names, TableName{record.Unquote(schema), record.Unquote(name)})
	}
	if bare := record.Unquote(given); bare != given {
		names = append(names, TableName{Name: bare})
	}
	return names
}

// SQL quotes the name.
func (n TableName) SQL(d Dialect) string {
	if n.Schema == "" {
		return d.Quote(n.Name)
	}
	return d.Quote(n.Schema) + "." + d.Quote(n.Name)
}

// Credentials returns the account to log in with.
func (o Options) Credentials() (user, password string) {
	user = o.User
	password = o.Password
	if user == "" {
		user = o.URL.Param("user")
	}
	if password == "" {
		password = o.URL.Param("password")
	}
	return user, password
}

var unfitForName = regexp.MustCompile(`[^\pL\pN _.:@+-]`)

// Name is how the connections introduce themselves. It can stand in a comment and in a list of attributes.
func (o Options) Name() string {
	return strings.TrimSpace(fmt.Sprintf("sqoop %.100s", unfitForName.ReplaceAllString(o.Label, "_")))
}

// ConnectorFlags reads the arguments after "--". known says of each flag whether it takes a value.
// A flag without one maps to "".
func ConnectorFlags(args []string, known map[string]bool) (map[string]string, error) {
	flags := map[string]string{}
	for i := 0; i < len(args); i++ {
		written, value, hasValue := strings.Cut(args[i], "=")
		name := strings.TrimLeft(written, "-")
		takesValue, ok := known[name]
		switch {
		case name == written, strings.HasPrefix(written, "-p") && !ok:
			// Not quoted: it may be a password.
			return nil, fmt.Errorf("argument %d after -- is not supported for this database; remove it", i+1)
		case !ok:
			return nil, fmt.Errorf("%s, after --, is not supported for this database; remove it, or put it before the --", written)
		case takesValue && !hasValue && i+1 == len(args):
			return nil, fmt.Errorf("%s needs a value", written)
		case takesValue && !hasValue:
			i++
			value = args[i]
		}
		flags[name] = value
	}
	return flags, nil
}
