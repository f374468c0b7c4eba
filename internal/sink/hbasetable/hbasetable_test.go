package hbasetable_test

import (
	"os/exec"
	"strings"
	"testing"

	"sqoop/internal/hadoop/hbase"
	"sqoop/internal/pipeline"
	"sqoop/internal/pipeline/pipelinetest"
	"sqoop/internal/sink/hbasetable"
	"sqoop/internal/storage/locate"
	"sqoop/internal/testenv"
)

// HBase's own client reads the rows back.
func TestConformance(t *testing.T) {
	testenv.Need(t, "HBASE_CONF_DIR")
	pipelinetest.Sink(t, pipelinetest.SinkUnderTest{
		NewTarget: func(*testing.T) string { return testenv.Name() },
		Open: func(t *testing.T, locator *locate.Locator, table string) pipeline.Sink {
			sink, err := hbasetable.Open(t.Context(), hbasetable.Options{
				Target: hbase.Target{Table: table, Family: "f"},
				Create: true,
				Format: pipelinetest.TextFiles(t, locator).Format,
				Client: locator.Client(),
				Log:    pipelinetest.Log(),
			})
			testenv.Must(t, err)
			return sink
		},
		Rows: func(t *testing.T, table string) []string {
			cells := testenv.Output(t, exec.Command("hbase-client", "scan", table))
			return testenv.Lines(strings.ReplaceAll(cells, " f:v=", ","))
		},
		IsSlow: true,
	})
}
