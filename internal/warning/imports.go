package warning

// Warnings of reading a database.
var (
	NoSnapshot        = loss("no-snapshot", "The mappers read at different moments")
	SnapshotLost      = loss("snapshot-lost", "A part that started again was read at a later moment than the others")
	FewerMappers      = notice("fewer-mappers", "The rows are read by fewer connections than `-m` asks for")
	UnevenSplit       = notice("uneven-split", "One mapper got most of the rows")
	RowCount          = loss("row-count", "`--validate` counted other rows in the source than were written")
	NoTables          = loss("no-tables", "`import-all-tables` found no table")
	UnknownTable      = notice("unknown-table", "`--exclude-tables` names something that is not a table")
	TableFailed       = notice("table-failed", "One table of `import-all-tables` failed, which fails the run at its end")
	SharedRowKey      = loss("shared-row-key", "Rows that share an HBase row key overwrite each other")
	EmptyRow          = loss("empty-row", "A row has no value but its key, so HBase does not keep it")
	RowSecurity       = loss("row-security", "Row-level security may hide rows from the account")
	RowsTwice         = loss("rows-twice", "`import-all-tables` writes a partition's rows under its own name and its parent's")
	ServerWarning     = loss("server-warning", "MySQL warned of the query's values, as when it cuts a result")
	UnmappedCharacter = loss("unmapped-character", "MySQL sent a question mark or U+FFFD for a character that it could not convert")
	ServerTimeZone    = loss("server-time-zone", "The URL's `serverTimezone` is not the session's zone, so a `TIMESTAMP` shifts")
	IgnoredProperty   = loss("ignored-property", "A property that may change the data in Sqoop has no effect")
	ZeroDate          = loss("zero-date", "A zero date of MySQL became NULL or 0001-01-01")
	PartlyCompared    = loss("partly-compared", "`verify` compares other columns or rows than the files were written with")
)
