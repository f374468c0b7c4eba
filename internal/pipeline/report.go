package pipeline

import (
	"fmt"
	"strings"
	"time"

	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// JobClass is the class under which Sqoop logs the beginning and the end of an import.
const JobClass = "mapreduce.ImportJobBase"

// logBatch logs the lines that scripts read.
func logBatch(log logline.Logger, batch BatchInfo, names SplitNames, moved Moved, took time.Duration) {
	var rows, bytes int64
	for _, split := range moved.Splits {
		rows += split.Rows
		bytes += split.Bytes
	}
	if batch.IsEqualSplit {
		logSkew(log, names, moved.Splits, rows)
	}
	counters := moved.Counters
	if counters == nil {
		counters = []string{fmt.Sprintf("Launched map tasks=%d", len(moved.Splits))}
	}
	// Scripts look for the HDFS counter by that name, so it stands for local files too.
	// MapReduce's own count of records is not one of rows, so we give ours.
	log.As("mapreduce.Job").Block(
		fmt.Sprintf("Counters: %d", len(counters)+3),
		"\tFile System Counters",
		fmt.Sprintf("\t\tHDFS: Number of bytes written=%d", bytes),
		"\tJob Counters",
		"\t\t"+strings.Join(counters, "\n\t\t"),
		"\tMap-Reduce Framework",
		fmt.Sprintf("\t\tMap input records=%d", rows),
		fmt.Sprintf("\t\tMap output records=%d", rows),
	)
	log.As(JobClass).Transferred(bytes, took)
	logRetrieved(log, rows)
}

func logRetrieved(log logline.Logger, rows int64) {
	log.As(JobClass).Infof("Retrieved %d records.", rows)
}

func logSkew(log logline.Logger, names SplitNames, splits []SplitResult, rows int64) {
	// Below this many rows, the skew costs no time that is worth a warning.
	const manyRows = 10_000
	const message = "The split is uneven: %s got %d of the %d rows. --split-strategy balanced shares them evenly."
	// Of two mappers, one always has most of the rows.
	fairShare := max(0.5, 1.5/float64(len(splits)))
	for i, split := range splits {
		if split.Rows <= 2 || float64(split.Rows)/float64(rows) <= fairShare {
			continue
		}
		if rows >= manyRows {
			log.Warnf(warning.UnevenSplit, message, names.Of(i), split.Rows, rows)
		} else {
			log.Infof(message, names.Of(i), split.Rows, rows)
		}
	}
}
