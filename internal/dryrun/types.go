package dryrun

import (
	"fmt"
	"strings"

	"sqoop/internal/record"
)

// SQLType names a column's type as its database does, with its digits.
func SQLType(c record.Column) string {
	if c.Type == record.Decimal && c.Precision > 0 && c.SQLType != "" && !strings.Contains(c.SQLType, "(") {
		return fmt.Sprintf("%s(%d,%d)", c.SQLType, c.Precision, c.Scale)
	}
	return c.SQLName()
}
