package testenv

import (
	"fmt"
	"testing"
)

// NewPrivateMariaDB starts a server for a test that changes its global settings, and creates a database there.
func NewPrivateMariaDB(t testing.TB) *Database {
	t.Helper()
	port := PrivateCluster(t, MariaDB).Env[portVariables[MariaDB]]
	admin := &Database{t: t, Engine: MariaDB, Port: port, Name: "mysql"}
	d := &Database{t: t, Engine: MariaDB, Port: port, Name: Name()}
	d.URL = fmt.Sprintf("jdbc:mysql://127.0.0.1:%s/%s", port, d.Name)
	admin.SQL("CREATE DATABASE " + d.Name)
	return d
}
