package tools

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sqoop/importer"
	"sqoop/internal/env"
)

// usesYARN reads --engine.
func usesYARN(flags *commandFlags) (bool, error) {
	engine := flags.setting("engine")
	switch strings.ToLower(strings.TrimSpace(engine)) {
	case "", "local":
		return false, nil
	case "yarn":
		return true, nil
	default:
		return false, fmt.Errorf("--engine must be local or yarn, not %q", engine)
	}
}

// yarn returns nil for the local engine.
func (r *flagReader) yarn(vars env.Env) *importer.YARN {
	const binaryKey = "sqoop.yarn.binary"
	flags := r.flags
	isOnYARN, err := usesYARN(flags)
	r.fail(err)
	if !isOnYARN {
		return nil
	}
	config := &importer.YARN{
		Binary:   flags.conf.String(binaryKey, ""),
		JobName:  flags.setting("mapreduce-job-name"),
		Files:    flags.List("files"),
		Archives: flags.List("archives"),
	}
	for _, file := range slices.Concat(config.Files, config.Archives) {
		name, _, _ := strings.Cut(file, "#")
		if strings.ContainsAny(name, ":*%") {
			continue // Hadoop judges a URI or a pattern.
		}
		if _, err := os.Stat(name); err != nil {
			r.fail(fmt.Errorf("cannot send a file to the tasks: %w", err))
			return nil
		}
	}
	if config.Binary == "" && runtime.GOOS != "linux" {
		r.fail(fmt.Errorf("the cluster's nodes can't run this %s binary; give one for Linux in -D %s=PATH", runtime.GOOS, binaryKey))
		return nil
	}
	// Unlike its path, this is still the running program after an upgrade.
	config.Binary = cmp.Or(config.Binary, "/proc/self/exe")
	homes := []string{
		flags.Value("hadoop-mapred-home"),
		flags.Value("hadoop-home"),
		vars.Get("HADOOP_MAPRED_HOME"),
		vars.Get("HADOOP_HOME"),
	}
	for _, home := range homes {
		if home != "" {
			config.BinDirs = append(config.BinDirs, filepath.Join(home, "bin"))
		}
	}
	return config
}
