package yarn

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"sqoop/internal/storage"
)

// The entries of a job's directory.
const (
	binaryFile, planFile, inputFile = "sqoop-task", "plan", "tasks"
	notesDir, outputDir             = "notes", "output"
	jobPrefix                       = "job-"
)

// jobDir is what a job's client and tasks share. Its modification time shows that the client lives.
type jobDir struct{ storage.Location }

// newJobDir also removes those of clients that died long ago.
func newJobDir(home storage.Location) (jobDir, error) {
	const longDead = 24 * time.Hour
	dir := jobDir{home.Join(jobPrefix + strings.ToLower(rand.Text()))}
	if err := dir.FS.MkdirAll(dir.Join(notesDir).Path); err != nil {
		return dir, err
	}
	own, err := dir.FS.Stat(dir.Path)
	others, _ := home.FS.List(home.Path)
	for _, other := range others {
		if err == nil && strings.HasPrefix(other.Name, jobPrefix) && own.ModTime.Sub(other.ModTime) > longDead {
			_ = home.FS.RemoveAll(home.Join(other.Name).Path)
		}
	}
	return dir, err
}

func (d jobDir) fill(ctx context.Context, job Job) error {
	// MapReduce numbers the tasks from the longest line down, and takes the first for a byte shorter than it is.
	var input strings.Builder
	input.WriteString("0")
	for task := range job.Tasks {
		fmt.Fprintf(&input, "%09d\n", task)
	}
	for name, content := range map[string][]byte{planFile: job.Plan, inputFile: []byte(input.String())} {
		if err := storage.WriteFile(ctx, d.FS, d.Join(name).Path, content); err != nil {
			return err
		}
	}
	for name, local := range job.TaskFiles {
		if err := d.upload(ctx, local, name); err != nil {
			return err
		}
	}
	return nil
}

func (d jobDir) upload(ctx context.Context, local, name string) error {
	source, err := os.Open(local)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := d.FS.Create(ctx, d.Join(name).Path)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := io.Copy(file, source); err != nil {
		return err
	}
	return file.Close()
}

// keepAlive has the file system stamp the directory, so that the hosts' clocks don't matter.
func (d jobDir) keepAlive(interval time.Duration) (stop func()) {
	quit := make(chan struct{})
	go func() {
		for mark := d.Join("beat").Path; ; {
			select {
			case <-quit:
				return
			case <-time.After(interval):
				_ = d.FS.Mkdir(mark) // the tasks of a client that can't beat give up
				_ = d.FS.RemoveAll(mark)
			}
		}
	}()
	return func() { quit <- struct{}{} }
}

func (d jobDir) remove() error {
	if err := d.FS.RemoveAll(d.Path); err != nil {
		return err
	}
	_ = d.FS.Remove(d.Join("..").Path) // fails, as it should, while another job runs
	return nil
}
