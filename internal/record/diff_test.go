package record

import (
	"fmt"
	"strings"
	"testing"
)

// columnsOf reads a list such as "a b:int".
func columnsOf(list string) (columns []Column) {
	for item := range strings.FieldsSeq(list) {
		name, typeName, _ := strings.Cut(item, ":")
		columns = append(columns, Column{Name: name, Type: Type(typeName)})
	}
	return columns
}

// describe gives the later place of each earlier column with its changes, and then the added places.
func describe(diff Difference) string {
	var facts []string
	for _, change := range diff.Columns {
		fact := fmt.Sprint(change.Place)
		if change.IsDropped() {
			fact = "dropped"
		}
		if change.IsMatchedByPlace {
			fact += " by place"
		}
		if change.IsMoved {
			fact += fmt.Sprint(" in front of ", change.InFrontOf)
		}
		if change.IsRetyped {
			fact += " retyped"
		}
		facts = append(facts, fact)
	}
	for _, added := range diff.Added {
		verb := "inserted "
		if added.IsAtEnd {
			verb = "appended "
		}
		facts = append(facts, fmt.Sprint(verb, added.Place))
	}
	return strings.Join(facts, ", ")
}

func TestDiff(t *testing.T) {
	exact := Matching{Names: []NameRule{SameName}}
	ownPlace := Matching{Names: []NameRule{SameName}, PrefersOwnPlace: true}
	anyCase := Matching{Names: []NameRule{SameName, strings.EqualFold}}
	sparing := Matching{Names: []NameRule{SameName, strings.EqualFold}, SparesMatchedNames: true}
	nameOrPlace := Matching{Names: []NameRule{SameName}, FallsBackToPlace: true}
	placeOnly := Matching{FallsBackToPlace: true}
	for _, c := range []struct {
		matching            Matching
		before, after, want string
	}{
		{matching: exact, before: "a b", after: "a b", want: "0, 1"},
		{matching: exact, before: "", after: "a", want: "appended 0"},
		{matching: exact, before: "a", after: "", want: "dropped"},
		{matching: exact, before: "a b", after: "a x b y", want: "0, 2, inserted 1, appended 3"},
		{matching: exact, before: "a b c", after: "a c", want: "0, dropped, 1"},
		{matching: exact, before: "a b", after: "a B", want: "0, dropped, appended 1"},
		{matching: exact, before: "a b c", after: "c a b", want: "1, 2, 0 in front of 2"},
		{matching: exact, before: "a b c", after: "b c a", want: "2, 0 in front of 2, 1 in front of 2"},
		{matching: exact, before: "a:int b:int", after: "a:bigint b:int", want: "0 retyped, 1"},

		{matching: exact, before: "a a", after: "a a", want: "0, 0, appended 1"},
		{matching: ownPlace, before: "a a", after: "a a", want: "0, 1"},
		{matching: ownPlace, before: "a b", after: "b a", want: "1, 0 in front of 1"},

		{matching: anyCase, before: "a", after: "A a", want: "1, inserted 0"},
		{matching: anyCase, before: "A a", after: "a", want: "0, 0"},
		{matching: sparing, before: "A a", after: "a", want: "dropped, 0"},
		{matching: sparing, before: "Ab aB", after: "ab", want: "0, dropped"},

		{matching: nameOrPlace, before: "a b c", after: "a x", want: "0, 1 by place, dropped"},
		{matching: nameOrPlace, before: "a b", after: "b c", want: "dropped, 0, appended 1"},
		{matching: placeOnly, before: "a b:int", after: "b a c", want: "0 by place, 1 by place retyped, appended 2"},
	} {
		if got := describe(Diff(columnsOf(c.before), columnsOf(c.after), c.matching)); got != c.want {
			t.Errorf("from %q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestWhatCountsAsRetyped(t *testing.T) {
	was := Column{Type: Decimal, Precision: 8, Scale: 2, SQLType: "decimal"}
	for is, want := range map[Column]bool{
		{Type: Decimal, Precision: 9, Scale: 2, SQLType: "decimal"}:                true,
		{Type: Decimal, Precision: 8, Scale: 3, SQLType: "decimal"}:                true,
		{Type: Decimal, Precision: 8, Scale: 2, SQLType: "money"}:                  true,
		{Type: Decimal, Precision: 8, Scale: 2, SQLType: "decimal", NotNull: true}: false,
	} {
		diff := Diff([]Column{was}, []Column{is}, Matching{FallsBackToPlace: true})
		if got := diff.Columns[0].IsRetyped; got != want {
			t.Errorf("%+v: got %t, want %t", is, got, want)
		}
	}
}
