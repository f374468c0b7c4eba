package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sqoop/importer"
	"sqoop/internal/hadoop/yarn"
	"sqoop/internal/warning"
)

// usesYARN reads --engine.
func (in *invocation) usesYARN() (bool, error) {
	switch engine := in.setting("engine"); strings.ToLower(strings.TrimSpace(engine)) {
	case "", "local":
		return false, nil
	case "yarn":
		return true, nil
	default:
		return false, fmt.Errorf("--engine must be local or yarn, not %q", engine)
	}
}

// yarnConfig returns nil for the local engine.
func (in *invocation) yarnConfig() (*importer.YARN, error) {
	const binaryKey = "sqoop.yarn.binary"
	if uses, err := in.usesYARN(); !uses {
		return nil, err
	}
	config := &importer.YARN{
		Binary:   in.conf.String(binaryKey, ""),
		JobName:  in.setting("mapreduce-job-name"),
		Files:    in.List("files"),
		Archives: in.List("archives"),
	}
	for _, file := range slices.Concat(config.Files, config.Archives) {
		// Hadoop judges a URI or a pattern.
		name, _, _ := strings.Cut(file, "#")
		if _, err := os.Stat(name); err != nil && !strings.ContainsAny(name, ":*%") {
			return nil, fmt.Errorf("cannot send a file to the tasks: %w", err)
		}
	}
	if config.Binary == "" && runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the cluster's nodes can't run this %s binary; give one for Linux in -D %s=PATH", runtime.GOOS, binaryKey)
	}
	// Unlike its path, this is still the running program after an upgrade.
	config.Binary = cmp.Or(config.Binary, "/proc/self/exe")
	for _, home := range []string{in.Value("hadoop-mapred-home"), in.Value("hadoop-home"), os.Getenv("HADOOP_MAPRED_HOME"), os.Getenv("HADOOP_HOME")} {
		if home != "" {
			config.BinDirs = append(config.BinDirs, filepath.Join(home, "bin"))
		}
	}
	return config, nil
}

// staysLocal is for the tools that take --engine and never use a cluster.
func (in *invocation) staysLocal(reason string) error {
	uses, err := in.usesYARN()
	if uses && in.Has("engine") {
		in.log.Warnf(warning.NoEffect, "--engine yarn has no effect: %s.", reason)
	}
	return err
}

func (a *app) taskCommand() *cobra.Command {
	return &cobra.Command{
		Use:    yarn.TaskCommand,
		Short:  "Run one task of --engine yarn",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(command *cobra.Command, _ []string) error { return importer.RunTask(command.Context(), a.logger) },
	}
}
