package main

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// loadConfiguration layers Hadoop's files, Sqoop's, and the command line.
func (in *invocation) loadConfiguration() (hadoopconf.Conf, error) {
	loader := hadoopconf.NewLoader()
	// Taking a mistyped directory for no configuration would put the data on the local disk.
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" && firstDir(dir) == "" && !in.Has("fs") {
		return nil, fmt.Errorf("HADOOP_CONF_DIR is %s, which is not a directory; correct it, or unset it to use local files", dir)
	}
	hadoopDir := firstDir(os.Getenv("HADOOP_CONF_DIR"), below("HADOOP_HOME", "etc/hadoop"), below("HADOOP_HOME", "conf"), "/etc/hadoop/conf")
	if hadoopDir != "" {
		if err := loader.AddIfPresent(hadoopDir, "core-site.xml", "hdfs-site.xml", "mapred-site.xml"); err != nil {
			return nil, err
		}
	}
	// EMR keeps the settings of S3, with its encryption, apart from Hadoop's.
	for _, dir := range []string{"/usr/share/aws/emr/emrfs/conf", cmp.Or(hadoopDir, "/etc/hadoop/conf")} {
		if err := loader.AddIfPresent(dir, "emrfs-site.xml"); err != nil {
			return nil, err
		}
	}
	if in.usesHive() {
		if err := loader.AddIfPresent(cmp.Or(in.hiveConfDir(), hadoopDir, "/etc/hive/conf"), "hive-site.xml"); err != nil {
			return nil, err
		}
	}
	if in.Has("hbase-table") {
		if err := loader.AddIfPresent(cmp.Or(hbaseConfDir(), hadoopDir, "/etc/hbase/conf"), "hbase-site.xml"); err != nil {
			return nil, err
		}
	}
	if dir := firstDir(os.Getenv("SQOOP_CONF_DIR"), below("SQOOP_HOME", "conf"), "/etc/sqoop/conf"); dir != "" {
		if err := loader.AddIfPresent(dir, "sqoop-site.xml"); err != nil {
			return nil, err
		}
	}
	for _, file := range in.Values("conf") {
		if err := loader.Add(file); err != nil {
			return nil, err
		}
	}
	if in.Has("fs") {
		loader.Set("fs.defaultFS", in.Value("fs"))
	}
	if manager := in.Value("jt"); manager != "" && manager != "local" {
		loader.Set("yarn.resourcemanager.address", manager)
	}
	for _, property := range in.Values("D") {
		key, value, ok := strings.Cut(property, "=")
		if !ok {
			in.log.Warnf(warning.NoEffect, "A -D has no = and so no effect. Write -D KEY=VALUE, without spaces.")
			continue
		}
		if key == "user.timezone" {
			in.log.Warnf(warning.NoEffect, "-D user.timezone has no effect, as in Sqoop. Set TZ, or put it in -D mapreduce.map.java.opts.")
		}
		loader.Set(strings.TrimSpace(key), value)
	}
	if in.Has("strict") {
		loader.Set(warning.StrictProperty, "true")
	}
	for _, flag := range []string{"principal", "keytab", "allow"} {
		if in.Has(flag) {
			loader.Set(in.flags.Property(flag), in.Value(flag))
		}
	}
	system := map[string]string{"user.home": os.Getenv("HOME")}
	if current, err := user.Current(); err == nil {
		system["user.name"] = current.Username
	}
	conf := loader.Resolve(os.LookupEnv, system)
	in.addJavaSettings(conf)
	return conf, nil
}

func (in *invocation) hiveConfDir() string {
	home := ""
	if in.Has("hive-home") {
		home = filepath.Join(in.Value("hive-home"), "conf")
	}
	return firstDir(os.Getenv("HIVE_CONF_DIR"), home, below("HIVE_HOME", "conf"), "/etc/hive/conf")
}

func below(variable, name string) string {
	if os.Getenv(variable) == "" {
		return ""
	}
	return filepath.Join(os.Getenv(variable), name)
}

func firstDir(candidates ...string) string {
	for _, dir := range candidates {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

// homeDir also serves a scheduler that sets no HOME.
func homeDir() (string, error) {
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", err
	}
	return current.HomeDir, nil
}

func hadoopUser() string { return os.Getenv("HADOOP_USER_NAME") }

func (in *invocation) hadoopClient() hadoopconf.Client {
	return hadoopconf.Client{Conf: in.conf, User: hadoopUser(), Env: os.Environ()}
}

// posixZone is a zone without summer time, such as CST-8, whose sign is the opposite of the usual one.
var posixZone = regexp.MustCompile(`^(?:[A-Za-z]{3,}|<[^>]+>)([+-]?)(\d\d?(?::\d\d)?)$`)

// localZone finds the zone's name as well as its rules, because the database's session is put in the same zone.
func (in *invocation) localZone() *time.Location {
	name, isSet := os.LookupEnv("TZ")
	name = strings.TrimPrefix(name, ":")
	if !isSet || filepath.IsAbs(name) {
		target, _ := filepath.EvalSymlinks(cmp.Or(name, "/etc/localtime"))
		_, name, _ = strings.Cut(target, "zoneinfo/")
		if zone, err := record.LoadZone(name); err == nil {
			return zone
		}
		return time.Local
	}
	if match := posixZone.FindStringSubmatch(name); match != nil {
		name = map[string]string{"": "-", "+": "-", "-": "+"}[match[1]] + match[2]
	}
	zone, err := record.LoadZone(cmp.Or(name, "UTC"))
	if err != nil {
		in.log.Warnf(warning.UnknownZone, "Using UTC, because TZ is an %v.", err)
		return time.UTC
	}
	return zone
}
