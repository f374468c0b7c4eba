package main

import (
	"os"
	"strings"

	"sqoop/internal/db/jdbc"
	"sqoop/internal/hadoop/hadoopconf"
)

// addJavaSettings turns the places in which Sqoop finds a JDBC driver into properties.
func (in *invocation) addJavaSettings(conf hadoopconf.Conf) {
	var classPath []string
	for _, jar := range in.List("libjars") {
		classPath = append(classPath, strings.TrimPrefix(strings.TrimPrefix(jar, "file:"), "//"))
	}
	classPath = append(classPath, conf[jdbc.ClassPathKey])
	// The second is where Cloudera's Sqoop looks.
	for _, dir := range []string{below("SQOOP_HOME", "lib"), firstDir("/var/lib/sqoop")} {
		if dir != "" {
			classPath = append(classPath, dir+"/*")
		}
	}
	conf[jdbc.ClassPathKey] = strings.Join(append(classPath, os.Getenv("HADOOP_CLASSPATH")), ":")
	conf[jdbc.JavaOptionsKey] = strings.Join([]string{os.Getenv("HADOOP_OPTS"), os.Getenv("HADOOP_CLIENT_OPTS"), conf[jdbc.JavaOptionsKey]}, " ")
	for flag, key := range map[string]string{"driver": jdbc.DriverKey, "fetch-size": jdbc.FetchSizeKey} {
		if in.Has(flag) {
			conf[key] = in.Value(flag)
		}
	}
}
