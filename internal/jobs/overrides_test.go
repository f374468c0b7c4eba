package jobs

import (
	"strings"
	"testing"

	"sqoop/internal/args"
	"sqoop/internal/testenv"
	"sqoop/jobstore"
)

func TestWhichOverridesChangeTheTarget(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		sink, override string
		want           bool
	}{
		{sink: "append", override: "target-dir", want: true},
		{sink: "append", override: "hive-table"},
		{sink: "hive-import", override: "hive-table", want: true},
		{sink: "hive-import", override: "target-dir"},
		{sink: "hcatalog-table", override: "warehouse-dir"},
		{sink: "hbase-table", override: "column-family", want: true},
		{sink: "hbase-table", override: "target-dir"},
	} {
		saved := args.FromFlags(map[string][]string{c.sink: {"own"}}, nil)
		command := args.FromFlags(map[string][]string{c.sink: {"own"}, c.override: {"other"}}, nil)
		if got := overridesTarget(saved, command); got != c.want {
			t.Errorf("--%s beside --%s: %v", c.override, c.sink, got)
		}
	}
}

func TestOverridesWinOverTheRequestsFlagsAndTheJobs(t *testing.T) {
	t.Parallel()
	job := jobstore.Job{Tool: "import", Flags: map[string][]string{
		"table":      {"orders"},
		"target-dir": {"out"},
		"report":     {"job.json"},
		"allow":      {"job"},
		"D":          {"a=job"},
	}}
	request := Request{
		Flags:     map[string][]string{"report": {"request.json"}, "allow": {"request"}, "D": {"a=request"}},
		Overrides: strings.Fields("import --allow override -Da=override --warehouse-dir all"),
	}
	command, _, err := applyOverrides(job, request, toolFunc(nil))
	testenv.Must(t, err)
	for flag, want := range map[string]string{
		"table":         "orders",
		"report":        "request.json",
		"allow":         "override",
		"D":             "a=job a=request a=override",
		"warehouse-dir": "all",
		"target-dir":    "",
	} {
		if got := strings.Join(command.Values(flag), " "); got != want {
			t.Errorf("%s is %q, want %q", flag, got, want)
		}
	}
}

func TestTheHistoryDescribesOverridesWithoutSecrets(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		overrides      []string
		keepsLastValue bool
		want           string
	}{
		{want: ""},
		{keepsLastValue: true, want: "--keep-last-value"},
		{overrides: []string{"-m", "2", "--append"}, keepsLastValue: true, want: "--keep-last-value --append --num-mappers 2"},
		{overrides: []string{"--where", "id >\n  3"}, want: "--where 'id > 3'"},
		{overrides: []string{"--password", "hush"}, want: "--password '********'"},
		{overrides: []string{"-Dfs.s3a.secret.key=hush"}, want: "-D 'fs.s3a.secret.key=********'"},
		{overrides: []string{"--target-dir", "out/token=1"}, want: "--target-dir out/token=1"},
		{overrides: []string{"--", "--password", "hush", "-phush"}, want: "-- --password '********' '-p********'"},
		{overrides: []string{"--no-such-flag", "hush"}, keepsLastValue: true, want: "--keep-last-value"},
	} {
		command, overrides, _ := applyOverrides(jobstore.Job{Tool: "import"}, Request{Overrides: c.overrides}, toolFunc(nil))
		if got := describeOverrides(c.keepsLastValue, command, overrides); got != c.want {
			t.Errorf("%q gave %q, want %q", c.overrides, got, c.want)
		}
	}
}
