package field

import "sqoop/internal/record"

// integerDigits is the most digits that each type's values have.
var integerDigits = map[record.Type]int{record.TinyInt: 3, record.Int: 10, record.BigInt: 19, record.UnsignedBigInt: 20}

// Holds reports whether every value of narrow is a value of wide.
func Holds(wide, narrow record.Column) bool {
	from := narrow.Type
	to := wide.Type
	switch {
	case to == record.Decimal && (from == to || from.IsInteger()):
		if from != to {
			narrow.Precision = integerDigits[from]
			narrow.Scale = 0
		}
		if wide.Precision == 0 {
			return true // It declares no limit.
		}
		holdsWholePart := wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
		return narrow.Precision > 0 && wide.Scale >= narrow.Scale && holdsWholePart
	case from == to:
		return true
	case from.IsInteger() && to.IsInteger():
		return integerDigits[to] > integerDigits[from]
	default:
		return from == record.Float && to == record.Double
	}
}
