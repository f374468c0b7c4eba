package importer

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// CheckMergeKey warns of a MergeKey that is only a part of the table's primary key, in a Config that is to be saved as a job.
// It says nothing if the database can't be asked, since each run checks that too.
func CheckMergeKey(ctx context.Context, config Config) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	log := logline.From(config.Log, "tool.ImportTool")
	config.Job = &Job{}
	config.Log = slog.New(slog.DiscardHandler) // Check has given the other warnings
	r, err := newRun(config, "import")
	if err != nil || !r.merges || r.Table == "" {
		return
	}
	defer r.source.Close()
	conn, err := r.source.Connect(ctx)
	if err != nil {
		log.Debugf("--merge-key is not compared with the primary key: %v", err)
		return
	}
	defer conn.Close()
	if table, err := conn.Table(ctx, r.Table); err == nil {
		r.log = log
		r.warnOfPartialMergeKey(&selection{table: table})
	}
}

// warnOfPartialMergeKey leaves alone a key with other columns, which may be unique too. The merge counts the rows that share one.
func (r *run) warnOfPartialMergeKey(s *selection) {
	missing := r.beyondMergeKey(s)
	if !r.merges || len(missing) == 0 || len(s.table.PrimaryKey)-len(missing) < len(r.MergeKey) {
		return
	}
	r.log.Warnf(warning.PartialMergeKey, "--merge-key %s lacks %s of the primary key of %s, so different rows may share it, and a merge keeps only one of them. Use --merge-key %s.",
		strings.Join(r.MergeKey, ","), strings.Join(missing, ", "), r.Table, strings.Join(s.table.PrimaryKey, ","))
}

// beyondMergeKey lists the primary key's columns that the merge key lacks.
func (r *run) beyondMergeKey(s *selection) []string {
	if s.table == nil {
		return nil
	}
	missing := slices.Clone(s.table.PrimaryKey)
	for _, name := range r.MergeKey {
		if i := record.Find(s.table.Columns, name); i >= 0 {
			missing = slices.DeleteFunc(missing, func(key string) bool { return key == s.table.Columns[i].Name })
		}
	}
	return missing
}
