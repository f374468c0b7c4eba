package query_test

import (
	"testing"

	"sqoop/internal/pipeline"
	"sqoop/internal/pipeline/pipelinetest"
	"sqoop/internal/source/query/querytest"
	"sqoop/internal/testenv"
)

func TestConformance(t *testing.T) {
	for _, engine := range testenv.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			pipelinetest.Source(t, pipelinetest.SourceUnderTest{
				NewTable: querytest.NewTableOn(engine),
				Open:     func(t *testing.T, url string) pipeline.Source { return querytest.Open(t, url) },
			})
		})
	}
}
