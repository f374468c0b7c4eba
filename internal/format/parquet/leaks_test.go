package parquet

import (
	"testing"

	"sqoop/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunWithoutLeaks(m) }
