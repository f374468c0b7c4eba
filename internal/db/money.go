package db

import (
	"bytes"
	"unicode"

	"sqoop/internal/record"
)

// Money is how the server's locale writes an amount.
type Money struct {
	// Scale is the number of digits after Point.
	Scale int
	// Symbol is the currency's, and may be empty.
	Point, Symbol string
}

// IsServersOwn recognises an amount that was imported as the server's text, such as -$1,234.50, by its symbol and its decimals.
func (m *Money) IsServersOwn(text []byte) bool {
	if m.Symbol == "" || !bytes.Contains(text, []byte(m.Symbol)) {
		return false
	}
	digits := bytes.TrimFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	_, fraction, _ := bytes.Cut(digits, []byte(m.Point))
	return len(digits) > 0 && len(fraction) == m.Scale
}

// DecodeMoney makes a Double of PostgreSQL's text for an amount, in any locale that has cents, such as -$1,234.50 or (1.234,50 €).
func DecodeMoney(v *record.Value, column record.Column) error {
	const mostExactDigits = 15
	var cents, digits, afterMark int64
	marked := false
	sign := int64(1)
	for _, c := range v.Bytes {
		switch {
		case c >= '0' && c <= '9':
			cents = cents*10 + int64(c-'0')
			digits++
			afterMark++
		case (c == '.' || c == ',') && digits > 0 && (!marked || afterMark != 2):
			marked = true
			afterMark = 0
		case c == '-' || c == '(':
			sign = -1
		}
	}
	if !marked || afterMark != 2 || digits > mostExactDigits {
		return column.Errorf("the amount %q has no exact form as a Double; map the column to String with --map-column-java", v.Bytes)
	}
	v.SetFloat(float64(sign*cents) / 100)
	return nil
}
