package importer

import (
	"context"

	"sqoop/internal/commit"
	"sqoop/internal/fence"
)

// staging is the delivery to a fileSink.
type staging struct {
	*run
	target  fileSink
	commit  commit.Run
	journal *journal
}

// outlet puts the files of a merge where they can be read back, which even its first run may do.
func (st *staging) outlet(context.Context) (outlet, error) {
	if st.merges {
		return fileOutlet{st.commit.Scratch()}, nil
	}
	return fileOutlet{st.commit.Dir()}, nil
}

func (st *staging) delegate(context.Context) (commit.RemoteStaging, error) {
	return st.commit.Delegate(st.merges)
}

func (st *staging) adopt(handovers []commit.Handover) error { return st.commit.Adopt(handovers) }

func (st *staging) finish(ctx context.Context, s *selection, total *part) (_ int, err error) {
	files := total.files
	isMerged := false
	if st.merges {
		if files, isMerged, err = st.mergeWithTarget(ctx, s, total); err != nil {
			return 0, err
		}
	}
	if err := st.log.CheckStrict(); err != nil {
		return 0, err
	}
	if err := fence.Check(ctx); err != nil {
		return 0, err
	}
	if files == nil {
		return 0, st.journal.advance()
	}
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	if err := st.target.publish(ctx, st.commit, files, isMerged); err != nil {
		return 0, publishError{err}
	}
	st.journal.finish()
	return len(files.all()), nil
}

func (*staging) explain(_ context.Context, failure error) error { return failure }

func (st *staging) end() { st.commit.Close() }
