package mysql

import (
	"database/sql/driver"
	"net"
	"reflect"
)

// This file holds all that we take from the driver's private fields. The tests fail if an upgrade moves one.

// definition is a result column as the server described it.
type definition struct {
	wireType, decimals byte
	length             int
	flags              uint64
}

// The flags of a definition.
const primaryKeyFlag, unsignedFlag, zeroFillFlag = 2, 32, 64

// definitionOf is needed to decode rows, and to tell a query's BIT(1) and TINYINT(1) from wider ones.
func definitionOf(rows driver.Rows, column int) definition {
	sent := reflect.ValueOf(rows).Elem().FieldByName("rs").FieldByName("columns").Index(column)
	return definition{
		wireType: byte(sent.FieldByName("fieldType").Uint()),
		decimals: byte(sent.FieldByName("decimals").Uint()),
		length:   int(sent.FieldByName("length").Uint()),
		flags:    sent.FieldByName("flags").Uint(),
	}
}

// insertTap follows the login. The driver makes its own TLS connection, so a dialler could see only encrypted bytes.
// It returns nil for a connection that compresses its packets, whose rows the driver then decodes.
func insertTap(wire driver.Conn) *rowTap {
	fields := reflect.ValueOf(wire).Elem()
	if fields.FieldByName("compress").Bool() {
		return nil
	}
	private := fields.FieldByName("netConn")
	conn := reflect.NewAt(private.Type(), private.Addr().UnsafePointer()).Interface().(*net.Conn)
	tap := newRowTap(*conn)
	*conn = tap
	return tap
}
