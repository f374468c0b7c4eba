package warning

// Warnings of incremental imports and saved jobs.
var (
	UnseenWriters   = loss("unseen-writers", "Open writers can't be seen, so a row that commits late may be missed")
	Replica         = loss("replica", "The server is a replica, which can't see the writers on its primary")
	CachedSequence  = loss("cached-sequence", "A sequence hands out ids in blocks, so a row may get a low id late")
	LastValueAhead  = loss("last-value-ahead", "The last value is ahead of the check column or of the server's clock, so new rows may be missed")
	NewestDeleted   = notice("newest-deleted", "The newest rows were deleted, and new ones still get higher ids")
	RowsDeferred    = notice("rows-deferred", "Some rows wait for a later run")
	NullCheckColumn = loss("null-check-column", "Rows with NULL in the check column are never imported")
	OutsideBoundary = loss("outside-boundary", "`--boundary-query` leaves out rows that no later run imports")
	ColumnsChanged  = notice("columns-changed", "The columns have changed in a way that old and new files can share")
	FilesDiffer     = loss("files-differ", "The new files will differ from the job's earlier ones")
	JobStore        = notice("job-store", "A saved job was left as it is, can't run yet, or is brought up to date by its next run")
)
