// Package yarn runs tasks of our own binary as a map-only job of Hadoop Streaming.
//
// The client and the tasks share a directory on HDFS, which holds no secret. Secrets travel in the job's credentials.
package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/kerberos"
	"sqoop/internal/logline"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
)

const (
	dirKey, jarKey = "sqoop.yarn.dir", "sqoop.yarn.streaming.jar"
	timeoutKey     = "sqoop.yarn.patience.ms"

	defaultTimeout = 5 * time.Minute
)

// Options say how to reach a cluster.
type Options struct {
	Conf hadoopconf.Conf
	// User is the name on HDFS, where there is no Kerberos.
	User string
	// Env is the whole environment of Hadoop's commands, with their PATH. The tasks get a few of its variables.
	Env env.Env
	// BinDirs are searched for Hadoop's commands, before PATH.
	BinDirs []string
	// Binary is the local program that the tasks run.
	Binary string
	Log    logline.Logger
}

// Cluster submits jobs. One goroutine owns it.
type Cluster struct {
	Options
	// streaming starts the command line that submits a job, and mapred is the program that kills one.
	streaming []string
	mapred    string
	// timeout is how long the client waits for a silent ResourceManager, and a task for a silent client.
	timeout time.Duration
	locator *locate.Locator
	// home holds a directory for each job.
	home storage.Location
	// endings are the kills and clean-ups that are under way.
	endings sync.WaitGroup
}

// plainURI is what Hadoop can take as a glob, a URI and an item of a list alike.
var plainURI = regexp.MustCompile(`^hdfs://[\w.:-]+/[\w./@=+-]*$`)

// Open finds what it can that would stop a job, and changes nothing.
func Open(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{Options: options}
	timeout, err := c.Conf.Milliseconds(timeoutKey, defaultTimeout)
	c.timeout = timeout
	if err := cmp.Or(err, c.findCommands(), c.checkTokens()); err != nil {
		return nil, err
	}
	private := maps.Clone(c.Conf)
	if private == nil {
		private = hadoopconf.Conf{}
	}
	private["fs.permissions.umask-mode"] = "077"
	// A job must be cleared after the run was cancelled, however long its kill takes.
	c.locator = locate.New(context.WithoutCancel(ctx), hadoopconf.Client{Conf: private, User: c.User, Env: c.Env})
	c.home, err = c.locator.Locate(c.Conf.String(dirKey, ".sqoop-yarn"))
	if err == nil && !plainURI.MatchString(c.home.String()) {
		err = fmt.Errorf("--engine yarn needs a directory on HDFS with a plain name, and has %s; "+
			"set HADOOP_CONF_DIR, or %s", c.home, dirKey)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) findCommands() (err error) {
	if c.mapred, err = c.findCommand("mapred"); err != nil {
		return err
	}
	c.streaming = []string{c.mapred, "streaming"}
	if jar := c.Conf.String(jarKey, ""); jar != "" {
		hadoop, err := c.findCommand("hadoop")
		c.streaming = []string{hadoop, "jar", jar}
		return err
	}
	return nil
}

// findCommand passes over the relative directories of PATH, as Go's own search does.
func (c *Cluster) findCommand(name string) (string, error) {
	dirs := slices.Clone(c.BinDirs)
	for _, dir := range filepath.SplitList(c.Env.Get("PATH")) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if path == name {
			continue // LookPath would search the process's own PATH for it
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("--engine yarn submits its job with Hadoop's %s command, which was not found; "+
		"put it on PATH, or set HADOOP_HOME", name)
}

func (c *Cluster) checkTokens() error {
	levels := c.Conf.List("hadoop.rpc.protection")
	if kerberos.IsRequired(c.Conf) && len(levels) > 0 && !slices.Contains(levels, "authentication") {
		return errors.New("a task logs in to HDFS by token, which works only where hadoop.rpc.protection allows authentication; " +
			"use --engine local")
	}
	return nil
}

// Describe says where a job would run.
func (c *Cluster) Describe() string {
	return fmt.Sprintf("YARN, in the queue %s, through %s", c.Conf.String(queueKey, "default"), strings.Join(c.streaming, " "))
}

// Close waits until the jobs that were given up have been killed.
func (c *Cluster) Close() {
	c.endings.Wait()
	c.locator.Close()
}
