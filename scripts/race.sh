#!/usr/bin/env bash
# Runs the race detector on the packages that start goroutines, with the servers that the environment names.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(./export ./importer ./jobstore ./internal/{commit,compare,db,merge,pipeline} ./internal/export/... ./internal/format/parquet ./internal/storage/...)

# The detector slows these most, and their time goes into values or into other processes, not into goroutines.
slow=(
  TestADamagedStoreIsLeftAlone
  TestAKilledCommitOnS3IsFinishedOrNeverBegun
  TestAMapperOutlastsAStoppedDatanode
  TestAnErasureCodedDirectoryGetsReplicatedFiles
  TestAnySplitPlanPartitionsAnyDataSet
  TestATableComesBackThroughEveryFormat
  TestBalancedSplits
  TestEveryTypeComesBackOrIsReported
  TestFiftyMerges
  TestKillAtEachStep
  TestNoMutationOfAURLShowsItsPassword
  TestOtherProgramsRead
  TestOthersReadCopiedRowGroups
  TestPostgresRoundsNothingInSilence
  TestTextAsPeopleSaveIt
  TestTheHourThatTheClockRepeats
  TestTimeZonesLoseNothing
  TestWritersThatChangeNoStamp
)

# After a login by token, the HDFS library's own Close races with its goroutine that renews the token.
library=TestALoginByTokenEndsAtTheNamenodesFirstAnswer

IFS='|'
CGO_ENABLED=1 go test -race -count=1 -vet=off -p 3 -parallel 4 -skip "${slow[*]}|$library" "${packages[@]}"
