package tools

import (
	"fmt"
	"strings"

	"sqoop/importer"
	"sqoop/internal/warning"
)

// hbase returns nil for an import that goes elsewhere.
func (r *flagReader) hbase() *importer.HBase {
	flags := r.flags
	if !flags.Has("hbase-table") && !flags.Has("column-family") {
		for _, flag := range []string{"hbase-row-key", "hbase-create-table", "hbase-bulkload", "hbase-null-incremental-mode"} {
			if flags.Has(flag) {
				r.fail(fmt.Errorf("--%s needs --hbase-table", flag))
				break
			}
		}
		return nil
	}
	config := &importer.HBase{
		Table:  flags.Value("hbase-table"),
		Family: flags.Value("column-family"),
		RowKey: flags.List("hbase-row-key"),
		Create: flags.Has("hbase-create-table"),
	}
	mode := flags.Value("hbase-null-incremental-mode")
	switch strings.ToLower(mode) {
	case "", "ignore":
	case "delete":
		config.DeleteNulls = true
	default:
		r.fail(fmt.Errorf("--hbase-null-incremental-mode must be ignore or delete, not %q", mode))
		return nil
	}
	if flags.Has("hbase-bulkload") {
		flags.log.Warnf(warning.NoEffect, "--hbase-bulkload writes no HFiles here. The table gets the same cells through puts.")
	}
	return config
}
