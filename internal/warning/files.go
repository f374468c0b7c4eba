package warning

// Warnings of merging and publishing files.
var (
	Recovered       = notice("recovered", "An interrupted run was finished or rolled back")
	AfterCommit     = notice("after-commit", "The data is published, and a step after that failed")
	StagedElsewhere = notice("staged-elsewhere", "The files are not staged in `--temporary-rootdir`")
	NoEarlierData   = loss("no-earlier-data", "The target of a merge is missing, so it gets only the rows since the last value")
	NotMerged       = loss("not-merged", "`--merge-key` has no effect beside another flag")
)
