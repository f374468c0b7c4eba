package split

import "strings"

// Plan describes ranges of one key. All its strings are SQL.
//
// The first and last ranges are open-ended unless Low or High closes them. So the ranges cover every row
// even if the cuts came from another moment, from a sample or from rounded values.
type Plan struct {
	Key  string
	Cuts []string
	// Low and High, where set, leave out the rows beyond them.
	Low, High string
	// NotNull says that the key can't be NULL. Otherwise the first range also takes those rows.
	NotNull bool
	// Unordered says that the server may compare the cuts in another order than they are listed in,
	// as it may with text. Each range then also excludes all earlier ones.
	Unordered bool
}

// Predicates returns one parenthesised condition for each range. Every row within the bounds meets exactly one.
func (p Plan) Predicates() []string {
	predicates := make([]string, len(p.Cuts)+1)
	for i := range predicates {
		var terms []string
		if p.Low != "" {
			terms = append(terms, p.Key+" >= "+p.Low)
		}
		first := max(i-1, 0)
		if p.Unordered {
			first = 0
		}
		for _, cut := range p.Cuts[first:i] {
			terms = append(terms, p.Key+" >= "+cut)
		}
		if i < len(p.Cuts) {
			terms = append(terms, p.Key+" < "+p.Cuts[i])
		}
		if p.High != "" {
			terms = append(terms, p.Key+" <= "+p.High)
		}
		condition := strings.Join(terms, " AND ")
		switch {
		case len(terms) == 0:
			predicates[i] = "(1 = 1)"
		case i == 0 && !p.NotNull:
			predicates[i] = "(" + condition + " OR " + p.Key + " IS NULL)"
		default:
			predicates[i] = "(" + condition + ")"
		}
	}
	return predicates
}
