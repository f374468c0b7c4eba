package warning

// Warnings of merging and publishing files.
var (
	Recovered       = notice("recovered", "An interrupted run was finished or rolled back")
	AfterCommit     = notice("after-commit", "The data is published, and a step after that failed")
	StagedElsewhere = notice("staged-elsewhere", "The files are not staged in `--temporary-rootdir`")
	NoEarlierData   = loss("no-earlier-data", "The target of a merge is missing, so it gets only the rows since the last value")
	NotMerged       = loss("not-merged", "`--merge-key` has no effect beside another flag, or on a first run whose rows can't be matched")
	PartialMergeKey = loss("partial-merge-key", "`--merge-key` is only a part of the primary key, so different rows may share it")
	CollapsedRows   = loss("collapsed-rows", "Different rows shared a merge key, and only one of them was kept")
	EmptyFile       = loss("empty-file", "A file has 0 bytes, which no whole file of its format has")
	ManagedFiles    = loss("managed-files", "Another program keeps a list of the valid files in a directory, and all the files are read")
	AccessChanged   = notice("access-changed", "New data could not be given the owner, the group or the permissions of the data that it replaces")
)
