package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sqoop/internal/args"
	"sqoop/internal/sqoop1store"
	"sqoop/internal/suggest"
	"sqoop/internal/warning"
	"sqoop/jobstore"
)

var jobTool = tool{
	flags:      args.Job,
	javaSource: "tool.JobTool",
	run:        runJob,
	short:      "Save a command, and run it again from where it stopped",
	usage:      "sqoop job --create NAME -- TOOL [FLAGS]\n  sqoop job --exec NAME [-- FLAGS]\n  sqoop job OPERATION",
	examples: `
  sqoop job --create orders -- import --connect jdbc:mysql://db/shop --username etl --password-file /user/etl/password \
      --table orders --target-dir /data/orders --incremental lastmodified --check-column updated --merge-key id
  sqoop job --exec orders
  sqoop job --migrate ~/.sqoop/metastore.db.script`,
}

// jobCommand is one call of the job tool.
type jobCommand struct {
	*invocation
	store *jobstore.Store
	// path is empty for a shared store.
	path string
	// name is the operation's value.
	name string
}

func runJob(ctx context.Context, in *invocation) error {
	c := &jobCommand{invocation: in}
	operations := map[string]func(context.Context) error{
		"create": c.create, "exec": c.exec, "list": c.list, "show": c.show, "delete": c.delete, "history": c.history,
		"set-last-value": c.setLastValue, "accept-columns": c.acceptColumns, "migrate": c.migrate,
	}
	given := slices.DeleteFunc(slices.Sorted(maps.Keys(operations)), func(flag string) bool { return !in.Has(flag) })
	switch {
	case len(given) == 0:
		return errors.New("no job operation was given; use --create, --exec, --list, --show or --delete, or see 'sqoop help job'")
	case len(given) > 1:
		return fmt.Errorf("--%s and --%s can't be used together", given[0], given[1])
	case in.Has("dry-run") && given[0] != "exec":
		return fmt.Errorf("--dry-run applies to --exec, and not to --%s", given[0])
	case in.Has("keep-last-value") && given[0] != "exec":
		return fmt.Errorf("--keep-last-value applies to --exec, and not to --%s", given[0])
	case len(in.Rest) > 0 && given[0] != "create" && given[0] != "exec":
		in.log.Warnf(warning.NoEffect, "--%s takes nothing after --.", given[0])
	}
	if err := c.openStore(); err != nil {
		return err
	}
	defer c.store.Close()
	c.name = in.Value(given[0])
	in.log = in.log.As("tool.JobTool")
	return c.explainMissing(operations[given[0]](ctx))
}

func (c *jobCommand) explainMissing(err error) error {
	if !errors.Is(err, jobstore.ErrNotFound) {
		return err
	}
	names, _ := c.store.Names() // only for the hint
	remedy := "'sqoop job --list' shows those in " + cmp.Or(c.path, "the shared store")
	if old := c.unmigrated(); old != "" {
		remedy = "to bring Apache Sqoop's jobs over, run 'sqoop job --migrate " + old + "'"
	}
	return fmt.Errorf("%w%s; %s", err, suggest.Hint(c.name, names), remedy)
}

// unmigrated returns Apache Sqoop's own store, if it lies beside ours.
func (c *jobCommand) unmigrated() string {
	own := strings.TrimSuffix(c.path, storeName)
	for _, path := range []string{own + "script", own + "metastore.db.script"} {
		if _, err := os.Stat(path); err == nil && c.path != "" {
			return path
		}
	}
	return ""
}

func (c *jobCommand) list(context.Context) error {
	names, err := c.store.Names()
	if err != nil {
		return err
	}
	if old := c.unmigrated(); len(names) == 0 && old != "" {
		c.log.Warnf(warning.JobStore, "To bring Apache Sqoop's jobs over, run 'sqoop job --migrate %s'.", old)
	}
	fmt.Println("Available jobs:")
	for _, name := range names {
		fmt.Println("  " + name)
	}
	return nil
}

func (c *jobCommand) show(context.Context) error {
	job, err := c.store.Get(c.name)
	if err != nil {
		return err
	}
	flags := masked(job.Flags)
	if job.LastValue != "" {
		flags["last-value"] = []string{job.LastValue}
	}
	if strings.EqualFold(args.FromFlags(flags, nil).Value("incremental"), "append") {
		flags["append"] = []string{""}
	}
	properties := sqoop1store.Properties(args.FromFlags(flags, maskedWords(job.ConnectorArgs)))
	properties[sqoop1store.NeedsPassword] = fmt.Sprint(job.NeedsPassword)
	fmt.Printf("Job: %s\nTool: %s\nOptions:\n----------------------------\n", job.Name, job.Tool)
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		fmt.Printf("%s = %s\n", key, properties[key])
	}
	return nil
}

// locked keeps a run from overwriting a change.
func (c *jobCommand) locked(do func(jobstore.Job) error) error {
	return c.lockedContext(context.Background(), func(_ context.Context, job jobstore.Job) error { return do(job) })
}

// lockedContext gives do a context that ends if the lock is lost.
func (c *jobCommand) lockedContext(ctx context.Context, do func(context.Context, jobstore.Job) error) error {
	ctx, release, err := c.store.LockContext(ctx, c.name)
	if err != nil {
		return err
	}
	defer release()
	job, err := c.store.Get(c.name)
	if err != nil {
		return err
	}
	return do(ctx, job)
}

// delete succeeds for a missing job, as in Sqoop, since scripts delete one before they create it.
func (c *jobCommand) delete(context.Context) error {
	err := c.locked(func(jobstore.Job) error { return c.store.Delete(c.name) })
	if errors.Is(err, jobstore.ErrNotFound) {
		c.log.Warnf(warning.JobStore, "%v.", err)
		return nil
	}
	return err
}

func (c *jobCommand) setLastValue(context.Context) error {
	value := c.Values("set-last-value")[1]
	return c.locked(func(job jobstore.Job) error {
		if job.Flags["incremental"] == nil {
			return fmt.Errorf("the job %s is not incremental, so it has no last value", c.name)
		}
		err := c.store.Update(c.name, func(job *jobstore.Job) { job.LastValue = value })
		if err == nil {
			c.log.Infof("The last value of %s is now %s. It was %q.", c.name, value, job.LastValue)
		}
		return err
	})
}

func (c *jobCommand) acceptColumns(context.Context) error {
	err := c.locked(func(jobstore.Job) error {
		return c.store.Update(c.name, func(job *jobstore.Job) { job.Columns = nil })
	})
	if err == nil {
		c.log.Infof("The next run of %s goes on with the columns that it finds.", c.name)
	}
	return err
}
