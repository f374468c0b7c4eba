package warning

// Warnings of Hive's tables.
var (
	HiveFallback    = notice("hive-fallback", "HiveServer2 could not be reached, so the metastore is used")
	HiveUnchecked   = notice("hive-unchecked", "A job's Hive table could not be checked when the job was saved")
	HiveByPlace     = notice("hive-by-place", "The Hive table takes columns by their places, under other names")
	HiveNullColumns = notice("hive-null-columns", "The Hive table has columns for which the import has no value")
	HiveNullText    = loss("hive-null-text", "Hive will read a NULL as the word null")
	HiveEmptyKey    = loss("hive-empty-key", "An empty value in a partition's key reads as NULL")
)
