package importer

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/warning"
)

const jobSource = "mapreduce.ImportJobBase"

// report logs the lines that scripts read.
func (r *run) report(p *plan, parts []*part, total *part, counters []string) {
	if p.isEqualSplit {
		r.reportSkew(p, parts, total.rows)
	}
	if counters == nil {
		counters = []string{fmt.Sprintf("Launched map tasks=%d", len(parts))}
	}
	// Scripts look for the HDFS counter by that name, so it stands for local files too. MapReduce's own count of records is not of rows.
	r.log.As("mapreduce.Job").Block(fmt.Sprintf("Counters: %d", len(counters)+3),
		"\tFile System Counters", fmt.Sprintf("\t\tHDFS: Number of bytes written=%d", total.bytes()),
		"\tJob Counters", "\t\t"+strings.Join(counters, "\n\t\t"),
		"\tMap-Reduce Framework", fmt.Sprintf("\t\tMap input records=%d", total.rows), fmt.Sprintf("\t\tMap output records=%d", total.rows))
	r.log.As(jobSource).Transferred(total.bytes(), time.Since(r.started))
	r.log.As(jobSource).Infof("Retrieved %d records.", total.rows)
}

// reportIncrement logs where the next run begins.
func (r *run) reportIncrement(lastValue string, isKept bool) {
	switch {
	case r.Incremental == "":
	case isKept:
		r.log.Infof("The last value of the job %s stays at %s.", r.Job.Name, cmp.Or(lastValue, noValue))
	case r.Job != nil:
		r.log.Infof("Saving incremental import state to the metastore")
		r.log.Infof("Updated data for job: %s", r.Job.Name)
	default:
		r.log.Infof("Incremental import complete! To run another incremental import of all data following this import, supply the following arguments:")
		r.log.Infof(" --incremental %s", r.Incremental)
		r.log.Infof("  --check-column %s", r.CheckColumn)
		r.log.Infof("  --last-value %s", cmp.Or(lastValue, noValue))
		r.log.Infof("(Consider saving this with 'sqoop job --create')")
	}
}

func (r *run) reportSkew(p *plan, parts []*part, rows int64) {
	// Below this many rows the skew costs no time worth a warning.
	const manyRows = 10_000
	log := r.log.Infof
	if rows >= manyRows {
		log = func(format string, args ...any) { r.log.Warnf(warning.UnevenSplit, format, args...) }
	}
	for i, part := range parts {
		// Of two mappers, one always has most of the rows.
		if share := float64(part.rows) / float64(rows); part.rows > 2 && share > max(0.5, 1.5/float64(len(parts))) {
			log("The split is uneven: %s got %d of the %d rows. --split-strategy balanced shares them evenly.", p.fileName(i), part.rows, rows)
		}
	}
}
