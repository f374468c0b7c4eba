package incremental_test

import (
	"testing"
	"time"

	"sqoop/internal/pipeline"
	"sqoop/internal/pipeline/pipelinetest"
	"sqoop/internal/source/incremental"
	"sqoop/internal/source/query/querytest"
	"sqoop/internal/testenv"
)

func TestConformance(t *testing.T) {
	for _, engine := range testenv.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			pipelinetest.Source(t, pipelinetest.SourceUnderTest{
				NewTable: querytest.NewTableOn(engine),
				Open: func(t *testing.T, url string) pipeline.Source {
					return incremental.New(querytest.Open(t, url), incremental.Options{
						Mode:        incremental.Append,
						CheckColumn: "id",
						WaitTimeout: time.Minute,
						Job:         &incremental.Job{Name: "test", Saved: incremental.SavedFlags{Table: "t", CheckColumn: "id"}},
					})
				},
			})
		})
	}
}
