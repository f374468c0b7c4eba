package warning

// Warnings of Hive's tables.
var (
	HiveFallback    = notice("hive-fallback", "HiveServer2 could not be reached, so the metastore is used")
	HiveUnchecked   = notice("hive-unchecked", "A job's Hive table could not be checked when the job was saved")
	HiveByPlace     = notice("hive-by-place", "The Hive table takes columns by their places, under other names")
	HiveNullColumns = notice("hive-null-columns", "The Hive table has columns for which the import has no value")
	HiveNullText    = loss("hive-null-text", "Hive will read a NULL as a value, such as the word null")
	HiveMisfit      = loss("hive-misfit", "A value in a Hive table's files does not fit its column's type, and is exported as it is")
	HiveEmptyKey    = loss("hive-empty-key", "An empty value in a partition's key reads as NULL")
	HiveNoTrash     = loss("hive-no-trash", "The files that a load replaces can't be moved to the trash, so they are deleted")
	HiveSetting     = loss("hive-setting", "The Hive table has a setting that is not followed when its files are read")
	HiveLineBreak   = loss("hive-line-break", "A value holds a line break, which Hive 1 reads from escaped text as the letter n or r")
	HiveMovedTime   = loss("hive-moved-time", "Hive's own writer moves a day in October 1582, or a time in the last second of 1969")
	HiveEarlyDrop   = loss("hive-early-drop", "The old Hive table is dropped before the new one is complete")
	HiveSilent      = notice("hive-silent", "The metastore or HiveServer2 has not answered for a while")
)
