package env

import "testing"

func TestLookup(t *testing.T) {
	variables := Env{"HOME=/first", "EMPTY=", "HOME_DIR=/other", "OPTS=-Da=b", "HOME=/last"}
	for _, c := range []struct {
		name, want string
		isSet      bool
	}{
		{"HOME", "/last", true},
		{"EMPTY", "", true},
		{"OPTS", "-Da=b", true},
		{"HOM", "", false},
	} {
		if got, isSet := variables.Lookup(c.name); got != c.want || isSet != c.isSet {
			t.Errorf("%s is %q, %v; want %q, %v", c.name, got, isSet, c.want, c.isSet)
		}
	}
}

func TestOnlyNilMeansTheProcess(t *testing.T) {
	t.Setenv("SQOOP_ENV_TEST", "set")
	if got := OrProcess(nil).Get("SQOOP_ENV_TEST"); got != "set" {
		t.Errorf("nil gave %q", got)
	}
	if got := OrProcess([]string{}).Get("SQOOP_ENV_TEST"); got != "" {
		t.Errorf("an empty environment gave %q", got)
	}
}
