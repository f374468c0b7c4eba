package testenv

import (
	"testing"

	"go.uber.org/goleak"
)

// RunWithoutLeaks is a package's TestMain. It fails if a goroutine outlives the tests.
func RunWithoutLeaks(m *testing.M) { goleak.VerifyTestMain(m) }
