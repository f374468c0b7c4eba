package record

import "fmt"

// SQLName names the column's type as its database does. A decimal has our own name, which is the same on all servers.
func (c Column) SQLName() string {
	switch {
	case c.Type == Decimal, c.SQLType == "":
		return c.TypeName()
	case c.Scale > 0:
		return fmt.Sprintf("%s(%d)", c.SQLType, c.Scale)
	default:
		return c.SQLType
	}
}
