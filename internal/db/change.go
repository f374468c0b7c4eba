package db

import (
	"bytes"
	"strconv"

	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// Change is a way in which a server stores another value than it was sent, and says nothing.
type Change struct {
	record.Loss
	// Name is the same for two columns whose same values are affected.
	Name string
	// Affects takes a value as Batch.Column gives it. Several goroutines may call it.
	Affects func(value *record.Value) bool
}

// LostDigits is the loss of a number that goes into a floating-point type.
var LostDigits = record.Loss{
	Kind:   warning.LostDigits,
	What:   "had more digits than the column's floating-point type keeps",
	Remedy: "a DECIMAL column would keep them",
}

// LosesDigits reports whether a number does not come back from the float that it is stored as, printed with as many digits.
func LosesDigits(given []byte, stored float64, bits int) bool {
	want := significantDigits(given)
	if len(want) == 0 {
		return false
	}
	var printed [64]byte
	if bytes.Equal(want, significantDigits(strconv.AppendFloat(printed[:0], stored, 'e', len(want)-1, 64))) {
		return false
	}
	return !bytes.Equal(want, significantDigits(strconv.AppendFloat(printed[:0], stored, 'e', -1, bits)))
}

func significantDigits(number []byte) []byte {
	if end := bytes.IndexAny(number, "eE"); end >= 0 {
		number = number[:end]
	}
	return bytes.Trim(bytes.Replace(number, []byte("."), nil, 1), "+-0")
}
