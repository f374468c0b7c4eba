package staging

import (
	"slices"
	"strings"

	"sqoop/internal/logline"
	"sqoop/internal/pipeline"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// WarnOfPartialKey warns of a merge key that is only a part of the table's primary key.
// It leaves alone a key with other columns, which may be unique too. The merge counts the rows that share one.
func WarnOfPartialKey(log logline.Logger, key []string, table string, schema *pipeline.Schema) {
	missing := beyondKey(key, schema)
	hasOtherColumns := len(schema.PrimaryKey)-len(missing) < len(key)
	if len(missing) == 0 || hasOtherColumns {
		return
	}
	log.Warnf(warning.PartialMergeKey, "--merge-key %s lacks %s of the primary key of %s, so different rows may share it, "+
		"and a merge keeps only one of them. Use --merge-key %s.",
		strings.Join(key, ","), strings.Join(missing, ", "), table, strings.Join(schema.PrimaryKey, ","))
}

// beyondKey lists the primary key's columns that a merge key lacks.
func beyondKey(key []string, schema *pipeline.Schema) []string {
	missing := slices.Clone(schema.PrimaryKey)
	for _, name := range key {
		if i := record.Find(schema.TableColumns, name); i >= 0 {
			missing = slices.DeleteFunc(missing, func(primary string) bool { return primary == schema.TableColumns[i].Name })
		}
	}
	return missing
}
