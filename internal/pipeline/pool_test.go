package pipeline

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestTablesNeverHaveMoreWorkersThanThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 3
		pool := NewPool(size)
		var mu sync.Mutex
		var busy, mostBusy, done int
		work := func(ctx context.Context, splits iter.Seq[int]) error {
			for range splits {
				mu.Lock()
				busy++
				mostBusy = max(mostBusy, busy)
				mu.Unlock()
				time.Sleep(time.Second)
				mu.Lock()
				busy--
				done++
				mu.Unlock()
			}
			return ctx.Err()
		}
		wishes := []int{1, 1, 1, 1, 8, 8}
		var tables sync.WaitGroup
		for _, wanted := range wishes {
			workers, err := pool.Reserve(t.Context(), wanted)
			if err != nil {
				t.Fatal(err)
			}
			tables.Go(func() {
				defer workers.Release()
				if err := workers.Share(t.Context(), BatchInfo{Splits: make([]Split, 5), Width: 5}, work); err != nil {
					t.Error(err)
				}
			})
		}
		tables.Wait()
		if mostBusy != size || done != 5*len(wishes) {
			t.Errorf("%d splits were moved, and at most %d at once", done, mostBusy)
		}
	})
}

func TestANarrowBatchIsReadInOrderUntilTheFirstFailure(t *testing.T) {
	workers, err := NewPool(4).Reserve(t.Context(), 4)
	if err != nil {
		t.Fatal(err)
	}
	errThird := errors.New("the third failed")
	var order []int
	err = workers.Share(t.Context(), BatchInfo{Splits: make([]Split, 5), Width: 1}, func(_ context.Context, splits iter.Seq[int]) error {
		for split := range splits {
			order = append(order, split)
			if split == 2 {
				return errThird
			}
		}
		return nil
	})
	if !errors.Is(err, errThird) || !slices.Equal(order, []int{0, 1, 2}) {
		t.Errorf("took %v, and ended with %v", order, err)
	}
}
