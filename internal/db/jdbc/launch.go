package jdbc

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// running starts the helper for the first connection. One that has died stays dead, since its driver would most likely kill the next.
func (s *source) running(ctx context.Context) (_ *process, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		return s.process, nil
	}
	home := s.Properties.String(JavaHomeKey, os.Getenv("JAVA_HOME"))
	java, err := findProgram(home, "java")
	if err != nil {
		return nil, err
	}
	s.helperJar = s.Properties.String(helperKey, "")
	if s.helperJar == "" {
		cache, _ := os.UserCacheDir() // without a home, it is the working directory
		if s.helperJar, err = helperJar(ctx, home, s.Properties.String(CacheKey, filepath.Join(cmp.Or(cache, ".cache"), "sqoop"))); err != nil {
			return nil, err
		}
	}
	arguments := []string{
		"-XX:+UseSerialGC", "-Xms80m", "-Xmn64m", "-XX:-UsePerfData", "-XX:MaxMetaspaceSize=256m", "-XX:ReservedCodeCacheSize=64m", "-XX:ErrorFile=/dev/null",
		"-Duser.timezone=" + s.javaZone(), "-Dderby.stream.error.field=java.lang.System.err",
		"-cp", strings.Join(append([]string{s.helperJar}, s.classPath()...), ":"), "sqoop.Helper",
	}
	if heap := s.Properties.String(heapKey, ""); heap != "" {
		arguments = slices.Insert(arguments, 0, "-Xmx"+heap)
	}
	s.process, err = startProcess(java, arguments, s.redact)
	return s.process, err
}

func (s *source) classPath() []string {
	return slices.DeleteFunc(filepath.SplitList(s.Properties.String(ClassPathKey, "")), func(entry string) bool { return entry == "" })
}

func (s *source) javaZone() string {
	zone := s.Zone()
	if _, err := time.LoadLocation(zone.String()); err != nil || zone == time.Local || s.hasNoZones {
		return time.Now().In(zone).Format("GMT-07:00")
	}
	return zone.String()
}

var systemProperty = regexp.MustCompile(`(?:^|\s)-D([^\s=]+)=("[^"]*"|\S*)`)

// systemProperties go over the pipe, since one may be a key store's password.
func (s *source) systemProperties() map[string]string {
	properties := map[string]string{}
	for _, match := range systemProperty.FindAllStringSubmatch(s.Properties[JavaOptionsKey]+" "+s.Properties["mapreduce.map.java.opts"], -1) {
		properties[match[1]] = strings.Trim(match[2], `"`)
	}
	delete(properties, "user.timezone")
	return properties
}
