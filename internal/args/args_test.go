package args

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

func parse(t *testing.T, arguments ...string) *Parsed {
	t.Helper()
	expanded, err := ExpandOptionsFiles(arguments)
	testenv.Must(t, err)
	parsed, err := Import.Parse(expanded)
	testenv.Must(t, err)
	return parsed
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		arguments  []string
		flag, want string
		warned     bool
	}{
		{[]string{"-m", "2"}, "num-mappers", "2", false}, {[]string{"-m2"}, "num-mappers", "2", false},
		{[]string{"--m", "2"}, "num-mappers", "2", false}, {[]string{"-num-mappers=2"}, "num-mappers", "2", false},
		{[]string{"–m", "2"}, "num-mappers", "2", true}, {[]string{"—table", "t"}, "table", "t", true},
		{[]string{"-m", "2", "-m", "3"}, "num-mappers", "2", true}, {[]string{"--table\u00a0t"}, "table", "t", false},
		{[]string{"--e", "select 1"}, "query", "select 1", false}, {[]string{"-eselect 1"}, "query", "select 1", false},
		{[]string{"-Dk=a=b"}, "D", "k=a=b", false}, {[]string{"-D", "k=v"}, "D", "k=v", false},
		{[]string{"-mapreduce-job-name", "x"}, "mapreduce-job-name", "x", false},
		{[]string{"--where", `"a > 1"`}, "where", "a > 1", false}, {[]string{"--where", `"a" = "b"`}, "where", `"a" = "b"`, false},
		{[]string{"--enclosed-by", `"`}, "enclosed-by", `"`, false}, {[]string{"--null-string", "-"}, "null-string", "-", false},
		{[]string{"--password", "-m1x"}, "password", "-m1x", false}, {[]string{"", " --table", "t"}, "table", "t", false},
	} {
		if p := parse(t, c.arguments...); p.Value(c.flag) != c.want || len(p.Warnings) > 0 != c.warned {
			t.Errorf("%q: got %q, warnings %q", c.arguments, p.Value(c.flag), p.Warnings)
		}
	}
	if p := parse(t, "--P", "--", "–schema", "s"); !p.Has("P") || !slices.Equal(p.Rest, []string{"--schema", "s"}) {
		t.Errorf("got %+v", p)
	}
}

func TestMistakesAreExplainedWithoutQuotingAPassword(t *testing.T) {
	for line, want := range map[string]string{
		"--tabel t": "did you mean --table?", "--target x": "did you mean --target-dir?", "--table --verbose": "--table needs a value",
		"table t": "did you mean --table?", "--where a > 1": "put quotes around", "--direct=true": "takes no value",
		"--target-dir=": "check that it is set", "--accumulo-table t": "--accumulo-table is not supported",
		"--pasword=hunter2": "did you mean --password?", "--password my hunter2": "after the value of --password",
		"-phunter2": "--password TEXT", "-Phunter2": "use -P", "-P hunter2": "takes no value", "--passwordhunter2": "--password TEXT",
		"jdbc:mysql://h/d?password=hunter2": "not a flag", "--password a -hunter2": "after --password",
	} {
		_, err := Import.Parse(strings.Fields(line))
		testenv.WantError(t, err, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestOptionsFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# nightly\n--table\nt\n\n  --where  \n'a > 1 \\\n  AND b'\n--columns \"x, y\"\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for name, content := range map[string]string{
		"clean": clean, "windows": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "utf-16": utf16, "unended": strings.TrimSpace(clean),
	} {
		p := parse(t, "--options-file", testenv.WriteFile(t, "options", content), "-m1")
		if p.Value("table") != "t" || p.Value("where") != "a > 1 AND b" || !slices.Equal(p.List("columns"), []string{"x", "y"}) || !p.Has("num-mappers") {
			t.Errorf("%s: got %q", name, p.values)
		}
	}
	loop := testenv.WriteFile(t, "loop", "")
	testenv.Must(t, os.WriteFile(loop, []byte("--options-file\n"+loop), 0o600))
	_, err := ExpandOptionsFiles([]string{"--options-file", loop})
	testenv.WantError(t, err, "names itself")
	_, err = ExpandOptionsFiles([]string{"--options-file=/dev/zero"})
	testenv.WantError(t, err, "larger than the limit")
}

func TestValues(t *testing.T) {
	for given, want := range map[string]string{
		`\t`: "\t", `\001`: "\x01", `\0x7c`: "|", `\0`: "\x00", `\"`: `"`, `\`: `\`, `\\`: `\`, "þ": "þ", "||": "|", `\u0001`: "\x01",
	} {
		if got, err := parse(t, "--escaped-by", given).Char("escaped-by"); got != want || err != nil {
			t.Errorf("%s: got %q, %v", given, got, err)
		}
	}
	_, err := parse(t, "--escaped-by", `\r\n`).Char("escaped-by")
	testenv.WantError(t, err, "one character")
	for given, want := range map[string]string{`\\N`: `\N`, `\N`: `\N`, ``: "", `\t\001\u00e9`: "\t\x01é", `\`: `\`} {
		if got := *parse(t, "--null-string", given).JavaString("null-string"); got != want {
			t.Errorf("%s: got %q", given, got)
		}
	}
	got, err := parse(t, "--map-column-java", "a=DECIMAL(10,2), b%20c=DECIMAL(1%2C0)").Mapping("map-column-java")
	if !maps.Equal(got, map[string]string{"a": "DECIMAL(10,2)", "b c": "DECIMAL(1,0)"}) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEveryFlagOfSqoopIsKnown(t *testing.T) {
	listing, err := os.ReadFile(testenv.Path("testdata", "sqoop-flags.txt"))
	testenv.Must(t, err)
	for _, tool := range []Tool{Import, Export, Merge, Job, CreateHiveTable, ImportAllTables, Codegen, Eval, ListTables, ListDatabases} {
		_, section, _ := strings.Cut(string(listing), "["+tool.Name+"]\n")
		section, _, _ = strings.Cut(section, "\n\n")
		if section == "" {
			t.Fatalf("%s is not listed", tool.Name)
		}
		for word := range strings.FieldsSeq(section) {
			names, takesValue := strings.CutSuffix(word, "=")
			for name := range strings.SplitSeq(names, ",") {
				if flag, _ := tool.find(strings.TrimLeft(name, "-")); flag == nil || flag.Value != "" != takesValue {
					t.Errorf("%s %s: got %+v", tool.Name, name, flag)
				}
			}
		}
	}
}
