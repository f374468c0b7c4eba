package warning

// Warnings of incremental imports and saved jobs.
var (
	UnseenWriters   = loss("unseen-writers", "Open writers can't be seen, so a row that commits late may be missed")
	Replica         = loss("replica", "The source is a replica or another kind of copy, which can't see the writers of its rows")
	CachedSequence  = loss("cached-sequence", "A sequence hands out ids in blocks, so a row may get a low id late")
	LastValueAhead  = loss("last-value-ahead", "The last value is ahead of the check column or of the server's clock, so new rows may be missed")
	NewestDeleted   = notice("newest-deleted", "The newest rows were deleted, and new ones still get higher ids")
	RowsDeferred    = notice("rows-deferred", "Some rows wait for a later run")
	NullCheckColumn = loss("null-check-column", "Rows with NULL in the check column are never imported")
	OutsideBoundary = loss("outside-boundary", "`--boundary-query` leaves out rows that no later run imports")
	ColumnsChanged  = notice("columns-changed", "The columns have changed in a way that leaves the old files readable")
	FilesDiffer     = loss("files-differ", "The new files will differ from the job's earlier ones")
	UnreadableTime  = loss("unreadable-time", "Rows whose check column can't be compared as a time may never be imported")
	LimitedQuery    = loss("limited-query", "A query limits its rows before the check column bounds them, and so hides new ones")
	RowsSkipped     = loss("rows-skipped", "One run's overrides move the last value past rows that the job would have imported")
	RowsRepeated    = loss("rows-repeated", "After one run's overrides, the job's next run adds some rows a second time")
	RowsReplaced    = loss("rows-replaced", "An incremental job overwrites rows in Hive that it does not import again")
	OverwritingJob  = notice("overwriting-job", "An incremental job overwrites one place, which will hold only the last run's rows")
	SourceChanged   = loss("source-changed", "The job reads another server, database or table than in its last run")
	OldRowsDiffer   = loss("old-rows-differ", "A new column has values in rows that were imported without it")
	JobStore        = notice("job-store", "A saved job was left as it is, can't run yet, or is brought up to date by its next run")
)
