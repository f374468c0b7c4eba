package importer

import (
	"context"
	"fmt"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/warning"
)

func (r *run) identify(ctx context.Context, conn db.Conn, s *selection) (db.Identity, error) {
	identity, err := r.source.Identify(ctx, conn, s.table)
	if err != nil {
		return identity, fmt.Errorf("cannot tell which server this is: %w", err)
	}
	if s.table != nil && identity.Table == "" {
		identity.Table = s.table.SQL
	}
	return identity, nil
}

func describeIdentity(identity db.Identity) string {
	var parts []string
	if identity.Table != "" {
		parts = append(parts, identity.Table+" in")
	}
	if identity.Database != "" {
		parts = append(parts, identity.Database+" on")
	}
	return strings.Join(append(parts, identity.Names[:min(len(identity.Names), 1)]...), " ")
}

// checkSource says when the job reads another source than the one that its last value came from.
func (j *journal) checkSource(ctx context.Context, conn db.Conn, s *selection) error {
	now, err := j.identify(ctx, conn, s)
	if err != nil {
		return err
	}
	j.next.Source = &now
	before := j.memo.Done.Source
	if before == nil || j.isTrial() || j.ownStart().isBeginning() {
		return nil
	}
	isSameName := before.Database == now.Database && before.Table == now.Table
	switch {
	case isSameName && before.IsSameServer(now):
	case isSameName && before.SharesHistory(now):
		j.log.Infof("The job last read %s, and now reads %s. One server replicates the other, so the last value still holds.", describeIdentity(*before), describeIdentity(now))
	default:
		j.log.Warnf(warning.SourceChanged, "The job's source has changed: it last read %s, and now reads %s. Unless that is a copy of the same data, "+
			"the target will mix the rows of both, and the new source's rows up to the last value, %s, are skipped. "+
			"Give another source a job of its own, or move the old data away and run %s.",
			describeIdentity(*before), describeIdentity(now), j.checkpoint.LastValue, j.wayBack(mark{}))
	}
	return nil
}

// rememberSource is for a run that publishes nothing, in a job that an earlier release stored.
func (j *journal) rememberSource() error {
	if j.Job == nil || j.DryRun != nil || j.span.keepsCheckpoint || j.memo.Done.Source != nil {
		return nil
	}
	j.memo.Done.Source = j.next.Source
	return j.save()
}
