package postgres

import "bytes"

// The functions here cut the text of an array, a row or a range into its members. The server judges whether the text is valid.
// A member's bytes are reused, and one that is NULL is left out.

const spaces = " \t\n\r\v\f"

// splitArray gives the elements of every dimension.
func splitArray(text []byte, each func(place int, member []byte)) {
	var member []byte
	// kept is the member's length without the bare spaces at its end. isLiteral is set once it has a quote or an escape.
	var kept int
	var isQuoted, isLiteral bool
	// Any bounds come before the first brace.
	for i := bytes.IndexByte(text, '{') + 1; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && i+1 < len(text):
			i++
			member = append(member, text[i])
			kept = len(member)
			isLiteral = true
		case c == '"':
			isQuoted = !isQuoted
			isLiteral = true
		case !isQuoted && (c == ',' || c == '{' || c == '}'):
			if isLiteral || kept > 0 && !bytes.EqualFold(member[:kept], []byte("NULL")) {
				each(0, member[:kept])
			}
			member = member[:0]
			kept = 0
			isLiteral = false
		case isQuoted || bytes.IndexByte([]byte(spaces), c) < 0:
			member = append(member, c)
			kept = len(member)
		case len(member) > 0:
			member = append(member, c)
		}
	}
}

// splitRow gives a row's fields.
func splitRow(text []byte, each func(place int, member []byte)) {
	splitBrackets(text, []byte("("), []byte(")"), each)
}

// splitRanges gives the bounds of a range, or of all those in a multirange.
func splitRanges(text []byte, each func(place int, member []byte)) {
	splitBrackets(text, []byte("(["), []byte(")]"), func(_ int, bound []byte) { each(0, bound) })
}

func splitBrackets(text, opening, closing []byte, each func(place int, member []byte)) {
	var member []byte
	var place int
	var isInside, isQuoted, hasQuotes bool
	for i := 0; i < len(text); i++ {
		isLast := i+1 == len(text)
		c := text[i]
		switch {
		case !isInside:
			isInside = bytes.IndexByte(opening, c) >= 0
		case !isLast && (c == '\\' || isQuoted && c == '"' && text[i+1] == '"'):
			i++
			member = append(member, text[i])
		case c == '"':
			isQuoted = !isQuoted
			hasQuotes = true
		case !isQuoted && (c == ',' || bytes.IndexByte(closing, c) >= 0):
			if hasQuotes || len(member) > 0 {
				each(place, member)
			}
			member = member[:0]
			hasQuotes = false
			isInside = c == ','
			place++
		default:
			member = append(member, c)
		}
	}
}

// appendElement adds an element to an array's text, which lacks its closing brace.
func appendElement(array, element []byte) []byte {
	if len(array) == 0 {
		array = append(array, '{')
	} else {
		array = append(array, ',')
	}
	array = append(array, '"')
	for _, c := range element {
		if c == '"' || c == '\\' {
			array = append(array, '\\')
		}
		array = append(array, c)
	}
	return append(array, '"')
}
