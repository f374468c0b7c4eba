package record

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"sqoop/internal/warning"
)

// Converter changes one value that is not NULL, in place.
type Converter func(*Value) error

var lostDigits = Loss{
	Kind:   warning.LostDigits,
	What:   "lost digits in the conversion to a float",
	Remedy: "--map-column-java with java.math.BigDecimal or String keeps them",
}

// NewConverter returns what turns the column's values into another type, or nil if no such conversion exists.
// A value with no exact counterpart is an error. Floats are approximate by nature, so they are only counted.
// A String is not made here: it is the server's own text, which only the source has.
func NewConverter(from Column, to Type, zone *time.Location, losses *LossCounter) Converter {
	c := &conversion{from: from, to: to, zone: zone}
	numeric := from.Type.IsNumber() || from.Type == String
	dated := from.Type.IsDated() || from.Type == String
	switch {
	case from.Type == to, to == Binary && from.Type == String:
		return func(*Value) error { return nil }
	case to == Boolean && numeric:
		return c.toBoolean
	case to.IsInteger() && numeric:
		return c.toInteger
	case to == Decimal && numeric:
		return c.toDecimal
	case to.IsFloat() && numeric:
		c.inexact = losses.Counter(from.Name, lostDigits)
		return c.toFloat
	case (to == Date || to == Timestamp) && dated:
		return c.toMoment
	case to == Time && from.Type == String:
		return c.toTime
	}
	return nil
}

type conversion struct {
	from      Column
	to        Type
	zone      *time.Location
	inexact   *int64
	in, moved []byte
}

func (c *conversion) refuse(v *Value) error {
	return c.from.Errorf("%s has no exact form as %s; give the column a wider type, or String, in --map-column-java", v.Quoted(), c.to)
}

// text returns the value as text, with any exponent written out.
func (c *conversion) text(v *Value) []byte {
	c.in = v.Append(c.in[:0], c.from.Type.FloatBits())
	text := bytes.TrimSpace(c.in)
	if bytes.ContainsAny(text, "eE") {
		if f, err := strconv.ParseFloat(view(text), 64); err == nil {
			c.in = strconv.AppendFloat(c.in[:0], f, 'f', -1, 64)
			return c.in
		}
	}
	return text
}

func (c *conversion) toBoolean(v *Value) error {
	text := c.text(v)
	if d, ok := ParseDigits(text); ok {
		text = d.Trimmed().Append(c.moved[:0], 0)
		c.moved = text
	}
	switch strings.ToLower(view(text)) {
	case "1", "t", "true", "y", "yes":
		v.SetBool(true)
	case "0", "f", "false", "n", "no":
		v.SetBool(false)
	default:
		return c.refuse(v)
	}
	return nil
}

func (c *conversion) toInteger(v *Value) error {
	d, ok := ParseDigits(c.text(v))
	c.moved = d.Trimmed().Append(c.moved[:0], 0)
	bits := 64
	if c.to == Int {
		bits = 32
	}
	n, err := strconv.ParseInt(view(c.moved), 10, bits)
	if !ok || err != nil {
		return c.refuse(v)
	}
	v.SetInt(n)
	return nil
}

func (c *conversion) toDecimal(v *Value) error {
	d, ok := ParseDigits(c.text(v))
	if !ok {
		return c.refuse(v)
	}
	c.moved = d.Append(c.moved[:0], 0)
	v.SetBytes(c.moved)
	return nil
}

func (c *conversion) toFloat(v *Value) error {
	text := c.text(v)
	f, err := strconv.ParseFloat(view(text), c.to.FloatBits())
	if err != nil {
		return c.refuse(v)
	}
	if d, ok := ParseDigits(text); ok && !math.IsInf(f, 0) {
		c.moved = strconv.AppendFloat(c.moved[:0], f, 'f', -1, c.to.FloatBits())
		kept, _ := ParseDigits(c.moved)
		d = d.Trimmed()
		kept = kept.Trimmed()
		if !bytes.Equal(d.Whole, kept.Whole) || !bytes.Equal(d.Fraction, kept.Fraction) {
			*c.inexact++
		}
	}
	v.SetFloat(f)
	return nil
}

func (c *conversion) toMoment(v *Value) error {
	v.Bytes = bytes.TrimSpace(v.Bytes)
	m, ok := v.DateTime(c.from.Type)
	if !ok {
		return c.refuse(v)
	}
	if m.Zoned {
		m = DateTimeOf(m.In(c.zone))
	}
	as := c.to
	if m.Clock() != 0 {
		as = Timestamp
	}
	c.moved = m.Append(c.moved[:0], as)
	v.SetBytes(c.moved)
	if as != c.to {
		return c.refuse(v)
	}
	return nil
}

func (c *conversion) toTime(v *Value) error {
	clock, ok := ParseTime(bytes.TrimSpace(v.Bytes))
	if !ok {
		return c.refuse(v)
	}
	c.moved = AppendTime(c.moved[:0], clock)
	v.SetBytes(c.moved)
	return nil
}
