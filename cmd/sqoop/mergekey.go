package main

import (
	"context"
	"os"
	"strings"

	"sqoop/importer"
)

// checkMergeKey asks the database about the key of a job that is being saved, if that takes no prompt.
// It never logs in without a password, since a script that saves many jobs could get the account locked.
func (in *invocation) checkMergeKey(ctx context.Context, config importer.Config) {
	if len(config.MergeKey) == 0 {
		return
	}
	var err error
	switch {
	case in.Has("password-file"):
		config.Password, err = in.readPasswordFile(ctx)
	case in.Has("password-alias"):
		config.Password, err = in.lookUpPassword(ctx)
	case in.Has("P"):
		return
	case in.Has("password"):
		config.Password = in.Value("password")
	case strings.Contains(strings.ToLower(config.URL), "password="):
	default:
		config.Password = os.Getenv("SQOOP_PASSWORD")
		if config.Password == "" && config.Username != "" {
			return
		}
	}
	if err == nil {
		importer.CheckMergeKey(ctx, config)
	}
}
