package main

import (
	"fmt"
	"os"
	"strings"

	"sqoop/importer"
	"sqoop/internal/warning"
)

func hbaseConfDir() string {
	return firstDir(os.Getenv("HBASE_CONF_DIR"), below("HBASE_HOME", "conf"), "/etc/hbase/conf")
}

// hbaseConfig returns nil for an import that goes elsewhere.
func (in *invocation) hbaseConfig() (*importer.HBase, error) {
	if !in.Has("hbase-table") && !in.Has("column-family") {
		for _, flag := range []string{"hbase-row-key", "hbase-create-table", "hbase-bulkload", "hbase-null-incremental-mode"} {
			if in.Has(flag) {
				return nil, fmt.Errorf("--%s needs --hbase-table", flag)
			}
		}
		return nil, nil
	}
	config := &importer.HBase{
		Table:  in.Value("hbase-table"),
		Family: in.Value("column-family"),
		RowKey: in.List("hbase-row-key"),
		Create: in.Has("hbase-create-table"),
	}
	switch mode := in.Value("hbase-null-incremental-mode"); strings.ToLower(mode) {
	case "", "ignore":
	case "delete":
		config.DeleteNulls = true
	default:
		return nil, fmt.Errorf("--hbase-null-incremental-mode must be ignore or delete, not %q", mode)
	}
	if in.Has("hbase-bulkload") {
		in.log.Warnf(warning.NoEffect, "--hbase-bulkload writes no HFiles here. The table gets the same cells through puts.")
	}
	return config, nil
}
