package load

import (
	"context"
	"errors"
	"testing"

	"sqoop/internal/testenv"
)

func TestALargeRowWaitsForTheBufferOfTheLastOne(t *testing.T) {
	buffers := newLargeBuffers(1)
	first := &batch{}
	first.Text = []byte("earlier\n")
	testenv.Must(t, buffers.lend(t.Context(), first, 100))
	if string(first.Text) != "earlier\n" || cap(first.Text)-len(first.Text) < 100 {
		t.Fatalf("the batch holds %q, in %d bytes", first.Text, cap(first.Text))
	}
	memory := &first.Text[0]

	second := &batch{}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := buffers.lend(ended, second, 100); !errors.Is(err, context.Canceled) {
		t.Fatalf("a second buffer was lent: %v", err)
	}

	buffers.takeBack(first)
	testenv.Must(t, buffers.lend(t.Context(), second, 100))
	if first.Text != nil || len(second.Text) > 0 || &second.Text[:1][0] != memory {
		t.Error("the buffer has not passed from the first batch to the second")
	}
}
