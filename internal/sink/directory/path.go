package directory

import (
	"cmp"
	"strings"
)

// PathFor returns the target of an import: the directory that was named, or one for the table in a warehouse directory.
// Without either, that is in the home directory.
func PathFor(targetDir, warehouseDir, table string) string {
	if targetDir != "" {
		return targetDir
	}
	return strings.TrimSuffix(cmp.Or(warehouseDir, "."), "/") + "/" + FileName(table)
}

// FileName keeps a table's name one element of a path, whatever it holds.
func FileName(table string) string {
	name := strings.NewReplacer("/", "%2F", ":", "%3A").Replace(table)
	if strings.Trim(name, ".") == "" {
		name = strings.ReplaceAll(name, ".", "%2E")
	}
	return name
}
