// This program uses the exported packages as they were first released. It takes the demo database and an empty directory.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"sqoop/export"
	"sqoop/hive"
	"sqoop/importer"
	"sqoop/jobstore"
	"sqoop/split"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	url := "jdbc:sqlite:" + os.Args[1]
	dir := os.Args[2]
	store := jobstore.At(filepath.Join(dir, "jobs.db"))
	defer store.Close()
	must(store.Create(jobstore.Job{Name: "nightly", Tool: "import"}))

	config := importer.Config{
		URL:         url,
		Table:       "orders",
		Mappers:     2,
		TargetDir:   filepath.Join(dir, "orders"),
		Incremental: importer.IncrementalAppend,
		CheckColumn: "id",
	}
	for range 2 {
		config.Job = load(store)
		result, err := importer.Run(ctx, config)
		must(err)
		fmt.Printf("%d rows in %d files, from %q to %q\n", result.Rows, result.Files, result.FirstValue, result.LastValue)
	}

	config.Job = load(store)
	verified, err := importer.Verify(ctx, config, nil)
	must(err)
	fmt.Println(verified.ExpectedRows, "rows expected, and", verified.ActualRows, "found")

	tables, err := importer.RunAll(ctx, importer.Config{URL: url, WarehouseDir: filepath.Join(dir, "all"), AutoResetToOneMapper: true}, nil)
	must(err)
	for _, table := range tables {
		fmt.Println(table.Table, table.Rows, table.Err)
	}

	fmt.Println(export.Check(export.Config{URL: url, Table: "orders", Dir: config.TargetDir}))
	fmt.Println(hive.Config{Database: "shop"}.TableFor("Orders"))
	fmt.Println(split.Cuts(split.Config{Kind: split.Integer, Min: "1", Max: "100", Ranges: 4}))
}

func load(store *jobstore.Store) *importer.Job {
	job, err := store.Get("nightly")
	must(err)
	save := func(checkpoint importer.Checkpoint) error {
		return store.Update("nightly", func(job *jobstore.Job) {
			job.LastValue = checkpoint.LastValue
			job.Columns = checkpoint.Columns
			job.Memo = checkpoint.Memo
		})
	}
	return &importer.Job{
		Name:       job.Name,
		Checkpoint: importer.Checkpoint{LastValue: job.LastValue, Columns: job.Columns, Memo: job.Memo},
		Save:       save,
	}
}
