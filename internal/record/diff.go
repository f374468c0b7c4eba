package record

import "slices"

// NameRule reports whether a column of the earlier list and one of the later list are the same, going by their names.
type NameRule func(before, after string) bool

// SameName is the NameRule that overlooks nothing. strings.EqualFold is one that overlooks letter case.
func SameName(before, after string) bool { return before == after }

// Matching says how Diff finds a column of the earlier list in the later one.
type Matching struct {
	// Names are tried in turn, the strictest first. A rule takes the first column that it accepts.
	Names []NameRule
	// PrefersOwnPlace has a rule try the column at the same place first, which tells apart columns that share a name.
	PrefersOwnPlace bool
	// SparesMatchedNames keeps each rule after the first away from a name that another column has matched.
	SparesMatchedNames bool
	// FallsBackToPlace matches a column that no rule has found with the one at its place, unless a rule has matched that one.
	// Without Names, the columns are matched by their places alone.
	FallsBackToPlace bool
}

// Difference is how one list of columns became another. It holds only facts: each caller judges what it can accept.
type Difference struct {
	// Columns has an entry for each column of the earlier list, in that order.
	Columns []ColumnChange
	// Added lists the columns of the later list that match none of those, in their order.
	Added []AddedColumn
}

// ColumnChange is what became of one column of the earlier list.
type ColumnChange struct {
	// Place is the column's index in the later list, or -1 if it was dropped.
	Place int
	// IsMatchedByPlace is set if only its place, and no rule for names, has found it.
	IsMatchedByPlace bool
	// IsMoved is set if it now stands in front of a column that it used to follow. InFrontOf is then the index, in the later
	// list, of the last such column. A column that has only shifted, since others were added or dropped, is not moved.
	IsMoved   bool
	InFrontOf int
	// IsRetyped is set if its type, its digits or the server's name for its type differ.
	IsRetyped bool
}

// IsDropped reports whether the later list lacks the column.
func (c ColumnChange) IsDropped() bool { return c.Place < 0 }

// AddedColumn is a column that only the later list has.
type AddedColumn struct {
	// Place is its index in the later list.
	Place int
	// IsAtEnd is set if no column of the earlier list follows it.
	IsAtEnd bool
}

// Diff says which columns were added, dropped, moved or retyped between two lists.
func Diff(before, after []Column, matching Matching) Difference {
	var diff Difference
	byName := matching.placesByName(before, after)
	isKept := make([]bool, len(after))
	lastKept := -1
	for i, was := range before {
		change := ColumnChange{Place: byName[i]}
		if change.IsDropped() && matching.FallsBackToPlace && i < len(after) && !slices.Contains(byName, i) {
			change.Place = i
			change.IsMatchedByPlace = true
		}
		if !change.IsDropped() {
			change.IsRetyped = !haveSameType(was, after[change.Place])
			if change.Place < lastKept {
				change.IsMoved = true
				change.InFrontOf = lastKept
			}
			isKept[change.Place] = true
			lastKept = max(lastKept, change.Place)
		}
		diff.Columns = append(diff.Columns, change)
	}
	for place := range after {
		if !isKept[place] {
			diff.Added = append(diff.Added, AddedColumn{Place: place, IsAtEnd: place > lastKept})
		}
	}
	return diff
}

// placesByName returns, for each earlier column, the index of the later one that a rule finds, or -1.
func (m Matching) placesByName(before, after []Column) []int {
	places := slices.Repeat([]int{-1}, len(before))
	isMatched := map[string]bool{}
	for rank, rule := range m.Names {
		sparesMatched := m.SparesMatchedNames && rank > 0
		for i, was := range before {
			if places[i] >= 0 {
				continue
			}
			accepts := func(is Column) bool {
				if sparesMatched && isMatched[is.Name] {
					return false
				}
				return rule(was.Name, is.Name)
			}
			if m.PrefersOwnPlace && i < len(after) && accepts(after[i]) {
				places[i] = i
			} else {
				places[i] = slices.IndexFunc(after, accepts)
			}
			if places[i] >= 0 {
				isMatched[after[places[i]].Name] = true
			}
		}
	}
	return places
}

func haveSameType(a, b Column) bool {
	return a.Type == b.Type && a.Precision == b.Precision && a.Scale == b.Scale && a.SQLType == b.SQLType
}
