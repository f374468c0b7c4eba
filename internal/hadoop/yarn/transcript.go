package yarn

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/logline"
)

// transcript keeps what matters of the log of Hadoop's client, and passes on the lines that scripts read.
type transcript struct {
	log                 logline.Logger
	now                 func() time.Time
	jobID               string
	isSubmitted, isOver bool
	counters            []string
	inJobCounters       bool
	// verdict is why the job failed, and complaint the first sign of trouble.
	verdict, complaint, lastLine string
	// failedAttempt is the line whose cause comes next.
	failedAttempt string
	retryingSince time.Time
	lastRetry     string
}

var (
	jobIDLine     = regexp.MustCompile(`(?:Submitting tokens for job|Running job): (job_\w+)`)
	submittedLine = regexp.MustCompile(`Submitted application application_\w+`)
	relayedLine   = regexp.MustCompile(`The url to track the job: \S+|Running job: job_\w+|Job job_\w+ completed successfully`)
	overLine      = regexp.MustCompile(`Job job_\w+ (?:completed successfully|failed with state (.*))`)
	attemptLine   = regexp.MustCompile(`Task Id : attempt_\w+, Status : (?:FAILED|KILLED)`)
	retryLine     = regexp.MustCompile(`(?:Retrying connect to server|Failing over to).*`)
	complaintLine = regexp.MustCompile(`Error [Ll]aunching job.*|Exception in thread.*|ERROR:.*`)
)

func (t *transcript) read(line string) {
	if line == "" {
		return
	}
	t.log.Debugf("%s", line)
	t.lastLine = line
	if t.failedAttempt != "" {
		t.log.Infof("%s: %.300s", t.failedAttempt, line)
	}
	t.failedAttempt = attemptLine.FindString(line)
	if match := jobIDLine.FindStringSubmatch(line); match != nil {
		t.jobID = match[1]
	}
	if text := submittedLine.FindString(line); text != "" {
		t.isSubmitted = true
		t.log.As("impl.YarnClientImpl").Infof("%s", text)
	}
	if text := relayedLine.FindString(line); text != "" {
		t.log.Infof("%s", text)
	}
	if match := overLine.FindStringSubmatch(line); match != nil {
		t.isOver = true
		t.verdict = match[1]
	}
	if text := retryLine.FindString(line); text != "" {
		t.retryingSince = cmp.Or(t.retryingSince, t.now())
		t.lastRetry = text
	}
	t.complaint = cmp.Or(t.complaint, complaintLine.FindString(line))
	if counter, isCounter := strings.CutPrefix(line, "\t\t"); !isCounter {
		t.inJobCounters = line == "\tJob Counters"
	} else if t.inJobCounters {
		t.counters = append(t.counters, counter)
	}
}

func (t *transcript) application() string { return strings.Replace(t.jobID, "job", "application", 1) }

// explain says why the job left no results. ownFailure is the last that a task has explained, or nil.
func (t *transcript) explain(ownFailure error) error {
	switch {
	case !t.isSubmitted:
		return fmt.Errorf("the job was not submitted: %.600s; --verbose shows all that Hadoop said", cmp.Or(t.complaint, t.lastLine))
	case ownFailure != nil && !strings.HasPrefix(t.verdict, "KILLED"):
		return fmt.Errorf("%s failed, and its last task with: %w", t.application(), ownFailure)
	case !t.isOver:
		return fmt.Errorf("%s was given up by Hadoop's client: %.600s", t.application(), cmp.Or(t.complaint, t.lastLine))
	default:
		return fmt.Errorf("%s ended in the state %.600s; see 'yarn logs -applicationId %[1]s'",
			t.application(), cmp.Or(t.verdict, "SUCCEEDED, without results"))
	}
}
