package importer

import (
	"context"

	"sqoop/internal/commit"
)

// staging is the delivery to a fileSink.
type staging struct {
	*run
	target  fileSink
	commit  commit.Run
	journal *journal
}

func (st *staging) outlet(ctx context.Context) (outlet, error) {
	isReadBack, err := st.mayMerge(ctx)
	if isReadBack {
		return fileOutlet{st.commit.Scratch()}, err
	}
	return fileOutlet{st.commit.Dir()}, err
}

func (st *staging) delegate(ctx context.Context) (commit.Delegation, error) {
	isReadBack, err := st.mayMerge(ctx)
	if err != nil {
		return commit.Delegation{}, err
	}
	return st.commit.Delegate(isReadBack)
}

func (st *staging) adopt(handovers []commit.Handover) error { return st.commit.Adopt(handovers) }

func (st *staging) finish(ctx context.Context, s *selection, total *part) (_ int, err error) {
	files, isMerged := total.files, false
	if st.merges {
		if files, isMerged, err = st.mergeWithTarget(ctx, s, total); err != nil {
			return 0, err
		}
	}
	if err := st.log.CheckStrict(); err != nil {
		return 0, err
	}
	if files == nil {
		return 0, st.journal.advance()
	}
	if err := st.target.publish(ctx, st.commit, files, isMerged); err != nil {
		return 0, err
	}
	st.journal.finish()
	return len(files.all()), nil
}

func (*staging) explain(_ context.Context, failure error) error { return failure }

func (st *staging) end() { st.commit.Close() }
