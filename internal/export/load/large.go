package load

import (
	"context"
)

// largeRow is the size from which a row is written into one of the largeBuffers.
const largeRow = 4 << 20

// largeBuffers hold the batches that have a large row. There is one for each mapper, so that readers do not fill memory
// with rows that no mapper is ready for.
type largeBuffers chan []byte

func newLargeBuffers(count int) largeBuffers {
	buffers := make(largeBuffers, count)
	for range count {
		buffers <- nil
	}
	return buffers
}

// lend waits for a buffer, and moves the batch's text into it, with room for a row of about that size.
// The batch must then go to a mapper.
func (l largeBuffers) lend(ctx context.Context, b *batch, rowBytes int) error {
	select {
	case buffer := <-l:
		if needed := len(b.Text) + rowBytes; cap(buffer) < needed {
			// The rest is for escapes and longer rows. The system lends the memory only as it is filled.
			buffer = make([]byte, 0, needed+needed/4)
		}
		b.Text = append(buffer[:0], b.Text...)
		b.isLarge = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// takeBack does nothing for a batch that has no such buffer.
func (l largeBuffers) takeBack(b *batch) {
	if b.isLarge {
		l <- b.Text
		b.Text = nil
		b.isLarge = false
	}
}
