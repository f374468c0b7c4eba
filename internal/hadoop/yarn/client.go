package yarn

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"sqoop/internal/clock"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/kerberos"
	"sqoop/internal/secret"
	"sqoop/internal/warning"
	"sqoop/internal/wire"
)

// client is Hadoop's own, which submits a job and follows it.
type client struct {
	*Cluster
	process *exec.Cmd
	// confFile is local, and holds the job's properties.
	confFile string
	exited   chan struct{}

	mu sync.Mutex
	transcript
}

func (c *Cluster) submit(ctx context.Context, job Job, dir jobDir) (*client, error) {
	credentials, err := c.credentials(job, dir)
	if err != nil {
		return nil, err
	}
	cl := &client{Cluster: c, exited: make(chan struct{}), transcript: transcript{log: c.Log}}
	cl.now = func() time.Time { return clock.Now(ctx) }
	if err := cl.writeConf(job); err != nil {
		return nil, err
	}
	files := slices.Clone(job.Files)
	for name := range job.TaskFiles {
		files = append(files, dir.Join(name).String())
	}
	arguments := []string{"-conf", cl.confFile, "-files", strings.Join(files, ",")}
	if len(job.Archives) > 0 {
		arguments = append(arguments, "-archives", strings.Join(job.Archives, ","))
	}
	cl.process = c.command(context.Background(), slices.Concat(c.streaming, arguments, []string{
		"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat",
		"-input", dir.Join(inputFile).String(),
		"-output", dir.Join(outputDir).String(),
		"-mapper", "./" + binaryFile + " " + TaskCommand,
		"-numReduceTasks", "0",
	}))
	cl.process.Stdin = bytes.NewReader(credentials)
	output, input := io.Pipe()
	cl.process.Stdout = input
	cl.process.Stderr = input
	if err := cl.process.Start(); err != nil {
		_ = os.Remove(cl.confFile)
		return nil, err
	}
	go func() { input.CloseWithError(cl.process.Wait()) }()
	go cl.follow(output)
	return cl, nil
}

func (cl *client) writeConf(job Job) error {
	content, err := configurationFile(cl.jobSettings(job))
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(cmp.Or(cl.Env.Get("TMPDIR"), "/tmp"), "sqoop-job-*.xml")
	if err != nil {
		return err
	}
	_, writeErr := file.Write(content)
	cl.confFile, err = filepath.Abs(file.Name())
	return cmp.Or(err, writeErr, file.Close())
}

// credentials are in the form that mapreduce.job.credentials.json names.
func (c *Cluster) credentials(job Job, dir jobDir) ([]byte, error) {
	e := envelope{
		Version:       envelopeVersion,
		Dir:           dir.String(),
		User:          c.locator.User(),
		Conf:          c.Conf.Only(storageKey),
		Env:           taskEnvironment(c.Env, job.Writes),
		ClientTimeout: c.timeout,
		AtOnce:        job.AtOnce,
		Secret:        job.Secret,
	}
	encoded, err := wire.Pack(e)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string][]byte{envelopeAlias: encoded})
}

// command has a process group of its own, so that Ctrl-C reaches only us, and a kill also reaches what a wrapper script started.
func (c *Cluster) command(ctx context.Context, line []string) *exec.Cmd {
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.Env = slices.DeleteFunc(slices.Clone(c.Env), secret.IsOwnVariable)
	// The job's id is known only from the log.
	command.Env = append(command.Env, "HADOOP_ROOT_LOGGER=INFO,console")
	keytab := c.Conf.String(kerberos.KeytabKey, "")
	if keytab != "" && kerberos.IsRequired(c.Conf) {
		if identity, err := kerberos.Configured(hadoopconf.Client{Conf: c.Conf, Env: c.Env}); err == nil {
			command.Env = append(command.Env, "KRB5KEYTAB="+strings.TrimPrefix(keytab, "file://"), "KRB5PRINCIPAL="+identity.String())
		}
	} else if c.User != "" {
		command.Env = append(command.Env, "HADOOP_USER_NAME="+c.User)
	}
	return command
}

func (cl *client) follow(output io.Reader) {
	defer close(cl.exited)
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		cl.mu.Lock()
		cl.read(strings.TrimRight(line, " \r\n"))
		cl.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// notice learns the job's id from an attempt's, where a site has silenced the log.
func (cl *client) notice(attempt string) {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	fields := strings.Split(attempt, "_")
	if !cl.isSubmitted && len(fields) > 3 {
		cl.read(fmt.Sprintf("Submitted application application_%s_%s; Running job: job_%[1]s_%[2]s", fields[1], fields[2]))
	}
}

// checkAnswered gives up on a ResourceManager that Hadoop would go on calling for a quarter of an hour.
func (cl *client) checkAnswered(timeout time.Duration) error {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	if cl.jobID == "" && !cl.retryingSince.IsZero() && cl.now().Sub(cl.retryingSince) > timeout {
		return fmt.Errorf("the ResourceManager did not answer in %v (%.200s); check yarn-site.xml", timeout, cl.lastRetry)
	}
	return nil
}

// end kills the job unless it is over. The client goes first, so that it submits nothing afterwards.
func (cl *client) end() {
	const longestKill = time.Minute
	defer os.Remove(cl.confFile)
	select {
	case <-cl.exited:
	default:
		// Given a moment, it removes its temporary files.
		_ = syscall.Kill(-cl.process.Process.Pid, syscall.SIGTERM)
		killer := time.AfterFunc(3*time.Second, func() { _ = cl.process.Cancel() })
		<-cl.exited
		killer.Stop()
	}
	if cl.isOver || cl.process.ProcessState.Success() {
		return
	}
	if cl.jobID == "" {
		cl.Log.Debugf("No job is known to have been submitted. Any that was can write nothing.")
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestKill)
	defer cancel()
	output, err := cl.command(ctx, []string{cl.mapred, "job", "-conf", cl.confFile, "-kill", cl.jobID}).CombinedOutput()
	if err == nil {
		cl.Log.Infof("Killed application %s", cl.application())
	} else if cl.isSubmitted {
		cl.Log.Debugf("%s", output)
		cl.Log.Warnf(warning.Cleanup, "Could not kill the application (%v); it can write nothing more, "+
			"and 'yarn application -kill %s' ends it.", err, cl.application())
	}
}
