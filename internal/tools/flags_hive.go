package tools

import (
	"cmp"
	"errors"
	"strings"

	"sqoop/hive"
	"sqoop/internal/args"
	"sqoop/internal/env"
)

func usesHive(flags *commandFlags) bool {
	return flags.Has("hive-import") || flags.Has("hcatalog-table") || flags.table.Name == args.CreateHiveTable.Name
}

// hive returns nil for a command that has no Hive table.
func (r *flagReader) hive(vars env.Env) *hive.Config {
	flags := r.flags
	if err := checkHiveFlags(flags); err != nil {
		r.fail(err)
		return nil
	}
	if !usesHive(flags) {
		flags.warnOfIdle(args.HiveFlags(), "without --hive-import or --hcatalog-table, as in Sqoop. The rows go into a directory")
		return nil
	}
	config := &hive.Config{
		Database:        flags.Value("hive-database"),
		Table:           flags.Value("hive-table"),
		Overwrite:       flags.Has("hive-overwrite"),
		Location:        flags.Value("external-table-dir"),
		PartitionKeys:   firstOnly(flags.Values("hive-partition-key")),
		PartitionValues: firstOnly(flags.Values("hive-partition-value")),
		ServerURL:       flags.setting("hs2-url"),
		ServerUser:      flags.setting("hs2-user"),
		ServerKeytab:    flags.setting("hs2-keytab"),
		ServerPassword:  cmp.Or(flags.Value("hs2-password"), vars.Get("SQOOP_HS2_PASSWORD")),
		Types:           r.mapping("map-column-hive"),
	}
	if flags.Has("create-hive-table") {
		config.Missing = hive.MustBeMissing
	}
	if flags.Has("hcatalog-table") {
		applyHCatalog(flags, config)
	} else {
		flags.warnOfIdle(args.HCatalogFlags(), "without --hcatalog-table, as in Sqoop")
	}
	return config
}

func checkHiveFlags(flags *commandFlags) error {
	switch {
	case flags.Has("hive-import") && flags.Has("hcatalog-table"):
		return errors.New("--hcatalog-table and --hive-import can't be used together")
	case flags.Has("create-hcatalog-table") && flags.Has("drop-and-create-hcatalog-table"):
		return errors.New("--create-hcatalog-table and --drop-and-create-hcatalog-table can't be used together")
	case flags.Has("external-table-dir") && !usesHive(flags):
		return errors.New("--external-table-dir needs --hive-import")
	default:
		return nil
	}
}

// applyHCatalog lets the --hcatalog- flags replace their --hive- twins.
func applyHCatalog(flags *commandFlags, config *hive.Config) {
	flags.warnOfIdle([]string{"hive-table", "hive-database", "create-hive-table"}, "beside --hcatalog-table, as in Sqoop")
	config.Database = flags.Value("hcatalog-database")
	config.Table = flags.Value("hcatalog-table")
	config.ByName = true
	config.External = flags.Has("hcatalog-external-table")
	config.StorageStanza = flags.Value("hcatalog-storage-stanza")
	switch {
	case flags.Has("create-hcatalog-table"):
		config.Missing = hive.MustBeMissing
	case flags.Has("drop-and-create-hcatalog-table"):
		config.Missing = hive.Recreate
	default:
		config.Missing = hive.MustExist
	}
	if flags.Has("hcatalog-partition-keys") || flags.Has("hcatalog-partition-values") {
		config.PartitionKeys = flags.List("hcatalog-partition-keys")
		config.PartitionValues = hcatalogPartitionValues(flags)
	}
}

// hcatalogPartitionValues keeps an empty value, to be refused later: it is a shell variable that was not set.
func hcatalogPartitionValues(flags *commandFlags) []string {
	if !flags.Has("hcatalog-partition-values") {
		return nil
	}
	var values []string
	for value := range strings.SplitSeq(flags.Value("hcatalog-partition-values"), ",") {
		values = append(values, strings.TrimSpace(value))
	}
	return values
}

// firstOnly drops the later values of a flag that was repeated, as Sqoop does.
func firstOnly(values []string) []string { return values[:min(len(values), 1)] }
