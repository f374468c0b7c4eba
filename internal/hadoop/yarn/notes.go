package yarn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"

	"sqoop/internal/clock"
	"sqoop/internal/retry"
	"sqoop/internal/storage"
)

// note is the name of an entry through which an attempt tells the client how it fares. A failure's holds its text.
type note struct {
	attempt, kind string
	part          int
	rows          int64
}

const noteRunning, noteDone, noteFailed, noteFatal = "running", "done", "failed", "fatal"

func (n note) String() string { return fmt.Sprintf("%s.%s.%d.%d", n.attempt, n.kind, n.part, n.rows) }

func parseNote(name string) (n note, ok bool) {
	fields := strings.Split(name, ".")
	if len(fields) != 4 {
		return n, false
	}
	part, partErr := strconv.Atoi(fields[2])
	rows, rowsErr := strconv.ParseInt(fields[3], 10, 64)
	return note{attempt: fields[0], kind: fields[1], part: part, rows: rows}, partErr == nil && rowsErr == nil
}

// showLife keeps a slow query from tripping the task timeout. It ends an attempt that has lost its JVM.
func (t *Task) showLife(ctx context.Context, cancel context.CancelCauseFunc) {
	for ctx.Err() == nil {
		if t.showRows() != nil {
			cancel(errors.New("the task's container is gone"))
		}
		_ = clock.Sleep(ctx, time.Second) // the loop's condition sees the end of ctx
	}
}

// showRows sets the status and the counter that YARN's pages show.
func (t *Task) showRows() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.shownRows
	t.shownRows = 0
	for _, n := range t.state {
		t.shownRows += n.rows
	}
	_, err := fmt.Fprintf(os.Stderr, "reporter:counter:Sqoop,Rows,%d\nreporter:status:%d rows\n", t.shownRows-before, t.shownRows)
	return err
}

// Report does not wait for the file system.
func (t *Task) Report(p Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := note{attempt: t.Attempt, kind: noteRunning, part: p.Part, rows: p.Rows}
	if p.Done {
		n.kind = noteDone
	}
	t.state[p.Part] = n
}

// keepNoting is slower in a wide job, to spare the namenode.
func (t *Task) keepNoting(ctx context.Context, cancel context.CancelCauseFunc) {
	const perTask, shortest = 50 * time.Millisecond, 2 * time.Second
	interval := max(shortest, perTask*time.Duration(t.envelope.AtOnce))
	for clock.Sleep(ctx, interval) == nil {
		t.writeNotes()
		if err := t.checkClient(); err != nil {
			cancel(err)
		}
	}
}

// writeNotes may fail unseen, since only the display depends on it.
func (t *Task) writeNotes() {
	t.noting.Lock()
	defer t.noting.Unlock()
	t.mu.Lock()
	state := maps.Clone(t.state)
	t.mu.Unlock()
	for part, n := range state {
		var err error
		old, exists := t.noted[part]
		if !exists {
			err = t.dir.FS.Mkdir(t.notePath(n))
		} else if old != n {
			err = t.dir.FS.Rename(t.notePath(old), t.notePath(n))
		}
		if err == nil {
			t.noted[part] = n
		}
	}
}

func (t *Task) notePath(n note) string { return t.dir.Join(notesDir, n.String()).Path }

var errNoClient = errors.New("the client is gone, and nobody would commit this task's files")

// checkClient reads the file system's clock from an entry that it makes.
func (t *Task) checkClient() error {
	mark := t.dir.Join(notesDir, t.Attempt).Path
	markErr := t.dir.FS.Mkdir(mark)
	now, nowErr := t.dir.FS.Stat(mark)
	_ = t.dir.FS.Remove(mark)
	beat, beatErr := t.dir.FS.Stat(t.dir.Path)
	isSilent := nowErr == nil && beatErr == nil && now.ModTime.Sub(beat.ModTime) > t.envelope.ClientTimeout
	if errors.Is(markErr, fs.ErrNotExist) || isSilent {
		return errNoClient
	}
	return nil
}

// explain leaves the failure for the client, since Streaming passes on only an exit code.
func (t *Task) explain(ctx context.Context, failure error) {
	n := note{attempt: t.Attempt, kind: noteFatal}
	retryable, isRetryable := errors.AsType[*RetryableError](failure)
	if isRetryable {
		n.kind = noteFailed
	}
	host, _ := os.Hostname()
	draft := t.dir.Join(notesDir, t.Attempt+".draft").Path
	if storage.WriteFile(ctx, t.dir.FS, draft, fmt.Appendf(nil, "on %s, %v", host, failure)) == nil {
		_ = t.dir.FS.Rename(draft, t.notePath(n)) // the container's log has it too
	}
	if isRetryable {
		_ = retry.Pause(ctx, retryable.Pause) // the task fails either way
	}
}
