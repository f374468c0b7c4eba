// Package engines picks the back end for a JDBC URL.
package engines

import (
	"sqoop/internal/db"
	"sqoop/internal/db/jdbc"
	"sqoop/internal/db/mysql"
	"sqoop/internal/db/postgres"
	"sqoop/internal/db/sqlite"
)

var native = map[string]func(db.Options) (db.Database, error){
	"mysql": mysql.Open, "mariadb": mysql.Open, "postgresql": postgres.Open, "sqlite": sqlite.Open,
}

// IsNative reports whether a URL is read without Java, unless Java is asked for.
func IsNative(url db.URL) bool { return native[url.Scheme] != nil }

// Open checks the options and contacts nothing.
func Open(options db.Options) (db.Database, error) {
	if login := options.Login; login.URL != "" {
		url, err := login.ParseURL()
		if err != nil {
			return nil, err
		}
		options.URL, options.User, options.Password, options.ConnectorArgs = url, login.User, login.Password, login.ConnectorArgs
	}
	isForced, err := options.Properties.Bool(jdbc.ForceKey, false)
	if err != nil {
		return nil, err
	}
	if isForced || !IsNative(options.URL) {
		return jdbc.Open(options)
	}
	return native[options.URL.Scheme](options)
}
