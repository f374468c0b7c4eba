package main

import (
	"cmp"
	"runtime/debug"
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
