package selection

import (
	"regexp"
	"slices"
	"strings"

	"sqoop/internal/record"
)

// token is a word, a quoted name, a string or a sign of a user's query.
type token struct {
	text string
	// depth counts the parentheses around it.
	depth int
}

func (t token) is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.text, word) })
}

// spells also counts a string, which MySQL and SQLite take as an alias.
func (t token) spells(name string) bool {
	return strings.EqualFold(strings.Trim(record.Unquote(t.text), "'"), name)
}

var (
	lexeme = regexp.MustCompile(`(?s)--\s[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" + `|\$CONDITIONS|[\pL\pN_][\pL\pN_$]*|--|/\*|\S`)
	// unportable begins what servers read in different ways: a comment, a string or a name whose end we can't be sure of.
	unportable = []string{"--", "/*", "#", "$", "[", "{", "'", `"`, "`", `\`}
)

// tokenize drops the comments. It returns false for SQL that some server may divide in another way.
func tokenize(sql string) ([]token, bool) {
	var tokens []token
	depth := 0
	for _, text := range lexeme.FindAllString(sql, -1) {
		isComment := strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "--")
		switch {
		case slices.Contains(unportable, text):
			return nil, false
		case strings.HasPrefix(text, "/*") && (strings.Contains(text[2:], "/*") || text[2] == '!' || text[2] == 'M'):
			return nil, false // PostgreSQL nests comments, and MySQL runs some
		case isComment:
			continue
		case strings.Contains(text, `\`+text[:1]):
			return nil, false // only some servers let a backslash escape the quote
		case text == ")":
			depth--
		}
		tokens = append(tokens, token{text: text, depth: depth})
		if text == "(" {
			depth++
		}
	}
	return tokens, depth == 0
}

// selectList returns the items of a query that is a single SELECT, with $CONDITIONS only in its own WHERE clause,
// and in which no row's values depend on other rows. It returns nil for any other query.
func selectList(query string) [][]token {
	tokens, ok := tokenize(query)
	if !ok || len(tokens) == 0 || !tokens[0].is("select") {
		return nil
	}
	items := [][]token{nil}
	clause := "select"
	// subquery is the depth of the outermost one that is open, or 0.
	subquery := 0
	for i, t := range tokens[1:] {
		if t.depth < subquery {
			subquery = 0
		}
		if subquery == 0 && t.is("select", "with") {
			subquery = t.depth
		}
		isOwn := subquery == 0
		switch {
		case t.text == Conditions && (!isOwn || clause != "where"):
			return nil
		case isOwn && t.is("over"), t.depth == 0 && t.is("select", "union", "intersect", "except", "minus", "group", "having", "connect"):
			return nil
		case i == 0 && t.is("distinct", "all"):
		case clause == "select" && t.depth == 0 && t.is("on"):
			return nil // DISTINCT ON chooses between rows
		case t.depth == 0 && t.is("from", "where", "order") && !tokens[i].is(".", "distinct", "as"):
			clause = strings.ToLower(t.text)
		case clause != "select":
		case t.depth == 0 && t.text == ",":
			items = append(items, nil)
		default:
			items[len(items)-1] = append(items[len(items)-1], t)
		}
	}
	return items
}

// isColumn reports whether an item is only a name or a star, with any names of tables before it.
func isColumn(item []token) bool {
	for i, t := range item {
		isDot := t.text == "."
		isName := plainName.MatchString(t.text) || t.text == "*" && i == len(item)-1
		if i%2 == 1 && !isDot || i%2 == 0 && !isName {
			return false
		}
	}
	return len(item)%2 == 1
}

// passesThrough reports whether a query's column is certain to be a column of the same name in its FROM clause.
// The query must have exactly one column of that name. Whatever is not recognised gives false.
func passesThrough(query, name string) bool {
	items := selectList(query)
	hasStar := false
	mayCompute := false
	for _, item := range items {
		switch {
		case !isColumn(item):
			mayCompute = mayCompute || slices.ContainsFunc(item, func(t token) bool { return t.spells(name) })
		case item[len(item)-1].spells(name):
			return true
		case item[len(item)-1].text == "*":
			hasStar = true
		}
	}
	return hasStar && !mayCompute
}
