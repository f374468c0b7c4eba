package pipeline

import (
	"context"
	"fmt"

	"sqoop/internal/record"
)

// checkBeforeWriting fails a strict run at the warnings so far.
// A sink that can't take rows back also gets them all once in a writer that writes nothing, since afterwards is too late.
func (p *Pipeline) checkBeforeWriting(ctx context.Context, batch Batch) error {
	if err := p.Log.CheckStrict(); err != nil {
		return err
	}
	sink, showsRows := p.Sink.(WriteThrough)
	policy := p.Log.Policy()
	if !showsRows || !policy.IsStrict() {
		return nil
	}
	p.Log.Infof("%s can't take rows back, so --strict checks them all before it writes any.", sink.System())
	var losses record.LossCounter
	for split := range batch.Info().Splits {
		if err := p.checkSplit(ctx, batch, split, sink, &losses); err != nil {
			return fmt.Errorf("cannot check the rows: %w", err)
		}
	}
	for _, w := range losses.Warnings() {
		// The run itself counts the others.
		if policy.Forbids(w.Kind) {
			p.Log.Warn(w)
		}
	}
	return p.Log.CheckStrict()
}

func (p *Pipeline) checkSplit(ctx context.Context, batch Batch, split int, sink WriteThrough, losses *record.LossCounter) error {
	writer := sink.CheckingWriter(losses)
	defer writer.Abort()
	meter := Meter{Throttle: p.Throttle}
	read := func(each RowFunc) error { return batch.Preread(ctx, split, losses, each) }
	if err := meter.Copy(ctx, read, writer.Write); err != nil {
		return err
	}
	_, err := writer.Close()
	return err
}
