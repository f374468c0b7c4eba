package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"sqoop/internal/args"
)

// These are set by make. Without it, they come from what the toolchain noted of the checkout.
var buildVersion, buildCommit string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && buildVersion == "" {
		return info.Main.Version
	}
	return buildVersion
}

func commitID() string {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	if settings["vcs.modified"] == "true" {
		return settings["vcs.revision"] + ", with changes"
	}
	return cmp.Or(settings["vcs.revision"], buildCommit, "unknown, since it was built outside a checkout or with -buildvcs=false")
}

// versionText starts with the line from which scripts read Sqoop's version.
func versionText() string {
	return "Sqoop 1.4.7\nGo implementation, version " + version() + "\ngit commit id " + commitID() + "\n"
}

var versionTool = tool{
	flags:      args.Version,
	javaSource: "sqoop.Sqoop",
	isQuiet:    true,
	short:      "Show the version",
	usage:      "sqoop version",
	examples:   "  sqoop version",
	run: func(context.Context, *invocation) error {
		_, err := fmt.Print(versionText())
		return err
	},
}
