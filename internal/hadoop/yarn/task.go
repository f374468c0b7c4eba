package yarn

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/wire"
)

// TaskCommand is the argument with which the nodes run the binary.
const TaskCommand = "yarn-task"

// envelope is our entry in the job's credentials, which only its own containers can read.
type envelope struct {
	Version   int
	Dir, User string
	// Conf and Env say how to reach the file systems and the database.
	Conf hadoopconf.Conf
	Env  map[string]string
	// ClientTimeout is how long a task goes on without a sign of the client.
	ClientTimeout time.Duration
	AtOnce        int
	Secret        []byte
}

// envelopeVersion changes with the meaning of anything that a task receives or returns.
const envelopeAlias, envelopeVersion = "sqoop.task", 2

// Task is one attempt at a share of a Job.
type Task struct {
	Index int
	// Attempt is its id, and Retries the number of earlier ones.
	Attempt      string
	Retries      int
	Plan, Secret []byte
	Locator      *locate.Locator
	// Env is the container's environment, with the variables that the client has sent.
	Env env.Env

	envelope envelope
	dir      jobDir

	// state is each part's, and noted what the client can see of it.
	mu, noting   sync.Mutex
	state, noted map[int]note
	shownRows    int64
}

// RetryableError marks a failure after which the task is to be tried again, once Pause is over.
type RetryableError struct {
	Err   error
	Pause time.Duration
}

func (e *RetryableError) Error() string { return e.Err.Error() }
func (e *RetryableError) Unwrap() error { return e.Err }

// Work carries out a task, and returns its result for the client.
type Work func(context.Context, *Task) (result []byte, err error)

// Serve runs this process's task, over Streaming's standard streams.
// environ is the process's environment. setenv is called for each variable that the client has sent,
// for the sake of drivers that read the process's own.
func Serve(ctx context.Context, environ env.Env, setenv func(name, value string) error, work Work) error {
	t, err := receive(environ, setenv)
	if err != nil {
		return fmt.Errorf("%s is only for the tasks that --engine yarn starts: %w", TaskCommand, err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.Locator = locate.New(ctx, hadoopconf.Client{Conf: t.envelope.Conf, User: t.envelope.User, Env: t.Env})
	defer t.Locator.Close()
	go t.showLife(ctx, cancel)
	if t.dir.Location, err = t.Locator.Locate(t.envelope.Dir); err != nil {
		return err
	}
	result, err := t.perform(ctx, cancel, work)
	if err == nil {
		_, err = fmt.Printf("%d\t%s\n", t.Index, base64.StdEncoding.EncodeToString(result))
		return err
	}
	if ctx.Err() != nil { // which is not the task's own failure
		return context.Cause(ctx)
	}
	t.explain(ctx, err)
	return err
}

func receive(environ env.Env, setenv func(name, value string) error) (*Task, error) {
	credentials, err := gohdfs.LoadCredentialsFile(environ.Get("HADOOP_TOKEN_FILE_LOCATION"))
	if err != nil {
		return nil, err
	}
	sent, err := openEnvelope(credentials.SecretKeys[envelopeAlias])
	if err != nil {
		return nil, fmt.Errorf("the job's credentials lack our entry: %w", err)
	}
	t := &Task{
		Attempt:  environ.Get("mapreduce_task_attempt_id"),
		Secret:   sent.Secret,
		Env:      slices.Clone(environ),
		envelope: sent,
		state:    map[int]note{},
		noted:    map[int]note{},
	}
	for name, value := range sent.Env {
		t.Env = append(t.Env, name+"="+value)
		if err := setenv(name, value); err != nil {
			return nil, err
		}
	}
	t.Retries, _ = strconv.Atoi(t.Attempt[strings.LastIndexByte(t.Attempt, '_')+1:])
	line, err := io.ReadAll(os.Stdin)
	if err != nil {
		return nil, err
	}
	// The line's offset comes first.
	_, err = fmt.Sscanf(string(line), "%d\t%d", new(int), &t.Index)
	return t, err
}

func openEnvelope(entry []byte) (envelope, error) {
	encoded, err := base64.StdEncoding.AppendDecode(nil, entry)
	if err != nil {
		return envelope{}, err
	}
	return wire.Unpack[envelope](encoded)
}

func (t *Task) perform(ctx context.Context, cancel context.CancelCauseFunc, work Work) (result []byte, err error) {
	if t.envelope.Version != envelopeVersion {
		return nil, errors.New("the tasks' binary is of another version than the client; correct sqoop.yarn.binary")
	}
	if t.Plan, err = storage.ReadFile(ctx, t.dir.FS, t.dir.Join(planFile).Path); err != nil {
		return nil, &RetryableError{Err: err}
	}
	if err := t.checkClient(); err != nil {
		return nil, err
	}
	working, stopNoting := context.WithCancel(ctx)
	go t.keepNoting(working, cancel)
	result, err = work(ctx, t)
	stopNoting()
	t.writeNotes()
	return result, cmp.Or(err, t.showRows())
}
