package tools

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/env"
	"sqoop/internal/logline"
	"sqoop/internal/testenv"
)

func newTestLog() (logline.Logger, *strings.Builder) {
	lines := &strings.Builder{}
	handler := &logline.Handler{}
	handler.Redirect(lines)
	return logline.From(slog.New(handler), "test"), lines
}

// parseFlags also returns the log that the flags warn in.
func parseFlags(t *testing.T, table args.Tool, line string) (*commandFlags, *strings.Builder) {
	t.Helper()
	parsed, err := table.Parse(strings.Fields(line))
	testenv.Must(t, err)
	log, lines := newTestLog()
	return &commandFlags{Parsed: parsed, table: table, log: log}, lines
}

func TestWhichFormatWins(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line     string
		want     importer.Format
		warnings int
	}{
		{line: ""},
		{line: "--as-sequencefile", want: importer.FormatSequence},
		{line: "--as-sequencefile --as-textfile", want: importer.FormatText, warnings: 1},
		{line: "--as-textfile --as-avrodatafile", want: importer.FormatAvro, warnings: 1},
		{line: "--as-avrodatafile --as-parquetfile --as-textfile", want: importer.FormatParquet, warnings: 2},
	} {
		flags, log := parseFlags(t, args.Import, c.line)
		if got := chooseFormat(flags); got != c.want || strings.Count(log.String(), " overrides ") != c.warnings {
			t.Errorf("%q gave %q, want %q\n%s", c.line, got, c.want, log)
		}
	}
}

func TestTheZoneThatTZNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tz, wantName string
		wantOffset   time.Duration
		isUnknown    bool
	}{
		{tz: "", wantName: "UTC"},
		{tz: "Asia/Tokyo", wantName: "Asia/Tokyo", wantOffset: 9 * time.Hour},
		{tz: ":Asia/Tokyo", wantName: "Asia/Tokyo", wantOffset: 9 * time.Hour},
		{tz: "CST-8", wantName: "+08:00", wantOffset: 8 * time.Hour},
		{tz: "EST5", wantName: "-05:00", wantOffset: -5 * time.Hour},
		{tz: "GMT+3", wantName: "-03:00", wantOffset: -3 * time.Hour},
		{tz: "<+0530>-5:30", wantName: "+05:30", wantOffset: 5*time.Hour + 30*time.Minute},
		{tz: "No/Where", wantName: "UTC", isUnknown: true},
	} {
		log, lines := newTestLog()
		zone := localZone(env.Env{"TZ=" + c.tz}, log)
		_, offset := time.Date(2024, 1, 1, 0, 0, 0, 0, zone).Zone()
		hasWarned := strings.Contains(lines.String(), "Using UTC")
		if zone.String() != c.wantName || time.Duration(offset)*time.Second != c.wantOffset || hasWarned != c.isUnknown {
			t.Errorf("TZ=%s gave %s, at %d seconds\n%s", c.tz, zone, offset, lines)
		}
	}
}

func TestTheSafestSourceOfAPasswordWins(t *testing.T) {
	t.Parallel()
	const url = "--connect jdbc:mysql://db/shop?Password=hush "
	for line, want := range map[string]passwordSource{
		"":                       fromVariable,
		url:                      fromURL,
		url + "--password hush":  fromFlag,
		"--password hush -P":     fromPrompt,
		"-P --password-alias db": fromAlias,
		"--password-alias db --password-file file": fromFile,
	} {
		flags, _ := parseFlags(t, args.Import, line)
		if got := choosePasswordSource(flags); got != want {
			t.Errorf("%q gave %d, want %d", line, got, want)
		}
	}
}

// wantMistakes gives each of the flags, which are all wrong, and expects an error that names them in the same order.
func wantMistakes(t *testing.T, table args.Tool, read func(*commandFlags) error, mistakes ...string) {
	t.Helper()
	flags, _ := parseFlags(t, table, strings.Join(mistakes, " "))
	err := read(flags)
	testenv.WantError(t, err)
	lines := testenv.Lines(err.Error())
	if len(lines) != len(mistakes) {
		t.Fatalf("want %d mistakes:\n%v", len(mistakes), err)
	}
	for i, mistake := range mistakes {
		testenv.WantText(t, lines[i], strings.Fields(mistake)[0])
	}
}

func TestAllMistakesAreReportedInOneOrder(t *testing.T) {
	t.Parallel()
	environment := Env{}.withDefaults()
	readImport := func(flags *commandFlags) error {
		_, err := importConfig(flags, environment)
		return err
	}
	wantMistakes(t, args.Import, readImport,
		"-m 0", "--split-limit x", "--direct-split-size x", "--map-column-java x", `--escaped-by \q`, "--validator X",
		"--relaxed-isolation --consistency auto", "--settle-timeout x", "--external-table-dir x", "--max-rows-per-second x",
		"--jar-file missing.jar", "--engine x", "--hbase-row-key x")
	readExport := func(flags *commandFlags) error {
		_, err := exportConfig(flags, environment)
		return err
	}
	wantMistakes(t, args.Export, readExport, "-m 0", "--skip-lines x", "--validator X", "--update-mode x", "--max-rows-per-second x")
}

// The importer and the export read the process's variables if they are given nil.
func TestAnEmptyEnvIsPassedOnAsEmpty(t *testing.T) {
	t.Parallel()
	flags, _ := parseFlags(t, args.Import, "")
	forImport, err := importConfig(flags, Env{}.withDefaults())
	testenv.Must(t, err)
	forExport, err := exportConfig(flags, Env{}.withDefaults())
	testenv.Must(t, err)
	if inherited := len(env.OrProcess(forImport.Environ)) + len(env.OrProcess(forExport.Environ)); inherited > 0 {
		t.Errorf("%d variables came from the process", inherited)
	}
}
