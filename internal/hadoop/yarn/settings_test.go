package yarn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sqoop/internal/hadoop/hadoopconf"
)

func TestNoSecretIsAmongAJobsSettings(t *testing.T) {
	c := &Cluster{Options: Options{Conf: hadoopconf.Conf{
		"mapreduce.map.java.opts": `-Da.keyStorePassword="hush hush" -Dkept=1 -Dapi.secret=hush`, "yarn.app.mapreduce.am.env": "DB_PASSWORD=hush",
		"mapreduce.own.password": "hush", "fs.s3a.access.key": "hush",
	}}}
	settings := c.jobSettings(Job{})
	if all := fmt.Sprint(settings); strings.Contains(all, "hush") || !strings.Contains(settings["mapreduce.map.java.opts"], "-Dkept=1") {
		t.Error(all)
	}
}

func TestTasksGetTheProfilesWayToS3(t *testing.T) {
	file := filepath.Join(t.TempDir(), "aws")
	if err := os.WriteFile(file, []byte("[default]\nendpoint_url = http://store\naws_access_key_id = id\naws_secret_access_key = key\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	client := []string{"AWS_CONFIG_FILE=" + file, "AWS_SHARED_CREDENTIALS_FILE=" + file, "AWS_ENDPOINT_URL=", "AWS_SECRET_ACCESS_KEY="}
	if env := taskEnvironment(client, "s3a://bucket/dir"); env["AWS_ENDPOINT_URL"] != "http://store" || env["AWS_SECRET_ACCESS_KEY"] != "key" {
		t.Error(env)
	}
	if env := taskEnvironment(client, "hdfs://prod/dir"); env["AWS_SECRET_ACCESS_KEY"] != "" {
		t.Error(env)
	}
}
