package pipeline

import (
	"context"

	"sqoop/internal/env"
	"sqoop/internal/logline"
	"sqoop/internal/storage/locate"
)

// The interfaces in this file let other processes of the same binary move a batch's splits, as YARN's tasks do.
// A RemoteReaders and a RemoteWriters travel there as gob, so each type must be registered with that package.

// PortableBatch is a Batch that other processes can read.
type PortableBatch interface {
	// Export describes the batch for the tasks, and closes the connections that they have no use for.
	Export() (ExportedBatch, error)
	// Adopt takes the report of one task, from the one attempt that counts.
	Adopt(report []byte) error
}

// ExportedBatch is what the tasks need in order to read a batch.
type ExportedBatch struct {
	// Readers holds no secret. Secret is for its Open, and reaches the tasks by a safer way.
	Readers RemoteReaders
	Secret  []byte
	// IsOneTask is set if a single task must read all splits, because no two processes can share a snapshot.
	IsOneTask bool
	// Files are local ones that each task needs in its working directory, by their names there.
	Files map[string]string
	// Label says what is read, as in "import: orders".
	Label string
}

// RemoteReaders is the task's end of a PortableBatch.
type RemoteReaders interface {
	// Open connects to the source, at the batch's moment if it has one.
	Open(ctx context.Context, secret []byte, variables env.Env, log logline.Logger) (TaskReader, error)
}

// TaskReader reads one attempt's splits.
type TaskReader interface {
	Reader
	// Statement returns that of a split, for the task's log.
	Statement(split int) string
	// Report returns what the batch's Adopt takes. It is called after the last split.
	Report() ([]byte, error)
}

// PortableTx is a Tx that other processes can write to.
type PortableTx interface {
	// Export describes the transaction for the tasks. It takes the place of all calls of Writer.
	Export() (ExportedTx, error)
	// Adopt takes the report of each task's one attempt that counts. What other attempts wrote is never committed.
	Adopt(reports [][]byte) error
}

// ExportedTx is what the tasks need in order to write.
type ExportedTx struct {
	Writers RemoteWriters
	// Dir is the URI of the directory in which the tasks write, if they write files.
	Dir string
}

// RemoteWriters is the task's end of a PortableTx.
type RemoteWriters interface {
	// Open prepares one attempt, whose name no other attempt has.
	Open(attempt string, locator *locate.Locator, log logline.Logger) (TaskWriters, error)
}

// TaskWriters makes one attempt's writers.
type TaskWriters interface {
	Writers
	// Report returns what the transaction's Adopt takes. It is called after the last writer has been closed.
	Report() ([]byte, error)
}
