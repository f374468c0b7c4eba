package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"sqoop/importer"
	"sqoop/internal/compare"
	"sqoop/internal/logline"
)

const reportVersion = 1

// report is what a run has to tell --report and a job's history. docs/reference/tools.md describes its JSON.
type report struct {
	Version int       `json:"version"`
	Tool    string    `json:"tool"`
	Job     string    `json:"job,omitempty"`
	Started time.Time `json:"started"`
	work
	Unmatched  int64           `json:"unmatched,omitempty"`
	FirstValue string          `json:"firstValue,omitempty"`
	LastValue  string          `json:"lastValue,omitempty"`
	Tables     []tableReport   `json:"tables,omitempty"`
	Comparison *compare.Result `json:"comparison,omitempty"`
	Warnings   []string        `json:"warnings"`
	// WarningNames has the name of each of Warnings, in their order.
	WarningNames []string `json:"warningNames"`

	path      string
	recovered *importer.Recovered
}

// work is a whole run's, or one table's.
type work struct {
	Outcome string  `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
	Target  string  `json:"target,omitempty"`
	Rows    int64   `json:"rows"`
	Bytes   int64   `json:"bytes"`
	Files   int     `json:"files"`
	Mappers []share `json:"mappers,omitempty"`
}

type share struct {
	Rows      int64   `json:"rows"`
	Bytes     int64   `json:"bytes,omitempty"`
	Seconds   float64 `json:"seconds,omitempty"`
	Condition string  `json:"condition,omitempty"`
}

type tableReport struct {
	Table string `json:"table"`
	work
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

func (w *work) noteImport(result importer.Result) {
	w.Target = result.Target
	w.Rows = result.Rows
	w.Bytes = result.Bytes
	w.Files = result.Files
	for _, m := range result.Mappers {
		w.Mappers = append(w.Mappers, share{m.Rows, m.Bytes, seconds(m.Took), m.Condition})
	}
}

func (w *work) end(took time.Duration, failure error) {
	w.Outcome = succeeded
	w.Seconds = seconds(took)
	if failure != nil {
		w.Outcome = "failed"
		w.Error = oneLine(failure)
	}
}

func (r *report) addTable(result importer.TableResult) {
	table := tableReport{Table: result.Table}
	table.noteImport(result.Result)
	table.end(result.Took, result.Err)
	r.Tables = append(r.Tables, table)
	r.Rows = r.Rows + result.Rows
	r.Bytes = r.Bytes + result.Bytes
	r.Files = r.Files + result.Files
}

// begin replaces an earlier run's report, so that a run that is killed does not leave it standing.
func (r *report) begin(path string) error {
	r.path = strings.TrimPrefix(path, "file://")
	if r.path == "" || !r.isReplaceable() {
		return nil
	}
	r.Outcome = "running"
	if err := r.write(); err != nil {
		r.path = ""
		return err
	}
	return nil
}

func (r *report) finish(failure error, warnings []logline.Logged) error {
	if r.path == "" {
		return nil
	}
	r.end(time.Since(r.Started), failure)
	if failure != nil {
		r.LastValue = "" // the next run does not begin there
	}
	for _, w := range warnings {
		r.Warnings = append(r.Warnings, w.Message)
		r.WarningNames = append(r.WarningNames, w.Name)
	}
	return r.write()
}

// isReplaceable is false for the likes of /dev/stdout and a named pipe.
func (r *report) isReplaceable() bool {
	info, err := os.Lstat(r.path)
	return err != nil || info.Mode().IsRegular() || info.IsDir()
}

func (r *report) write() error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r)
	if err == nil && r.isReplaceable() {
		err = renameio.WriteFile(r.path, []byte(text.String()), 0o666)
	} else if err == nil {
		err = os.WriteFile(r.path, []byte(text.String()), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write the report %s: %w; --report takes a local file in a directory that exists", r.path, err)
	}
	return nil
}
