package jdbc

import (
	"context"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"sqoop/internal/env"
)

var memoryOptions = []string{
	"-XX:+UseSerialGC", "-Xms80m", "-Xmn64m", "-XX:MaxMetaspaceSize=256m", "-XX:ReservedCodeCacheSize=64m",
}

// compilerOptions keep the optimising compiler for the code that runs for each row, which passes these counts at once.
// At the JVM's own counts, most of that compiler's time goes to logins and to code that runs once for each batch.
var compilerOptions = []string{
	"-XX:Tier4InvocationThreshold=100000", "-XX:Tier4MinInvocationThreshold=60000",
	"-XX:Tier4CompileThreshold=300000", "-XX:Tier4BackEdgeThreshold=4000000",
}

// running starts the helper for the first connection. One that has died stays dead, since its driver would most likely kill the next.
func (s *source) running(ctx context.Context) (_ *process, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		return s.process, nil
	}
	installed := jdk{home: s.Properties.String(JavaHomeKey, s.Env.Get("JAVA_HOME")), env: s.Env}
	java, err := installed.find("java")
	if err != nil {
		return nil, err
	}
	s.helperJar = s.Properties.String(helperKey, "")
	if s.helperJar == "" {
		cacheDir := s.Properties.String(CacheKey, filepath.Join(userCacheDir(s.Env), "sqoop"))
		s.helperJar, err = installed.helperJar(ctx, cacheDir)
		if err != nil {
			return nil, err
		}
	}
	arguments := slices.Concat(memoryOptions, compilerOptions, []string{
		"-XX:-UsePerfData", "-XX:ErrorFile=/dev/null",
		"-Duser.timezone=" + s.javaZone(), "-Dderby.stream.error.field=java.lang.System.err",
		"-cp", strings.Join(append([]string{s.helperJar}, s.classPath()...), ":"), "sqoop.Helper",
	})
	if heap := s.Properties.String(heapKey, ""); heap != "" {
		arguments = slices.Insert(arguments, 0, "-Xmx"+heap)
	}
	s.process, err = startProcess(java, arguments, installed.environment(), s.redact)
	return s.process, err
}

// userCacheDir is os.UserCacheDir for a given environment. Without a home, it lies in the working directory.
func userCacheDir(environment env.Env) string {
	const fallback = ".cache"
	home := environment.Get("HOME")
	chosen := environment.Get("XDG_CACHE_HOME")
	switch {
	case runtime.GOOS == "darwin" && home != "":
		return filepath.Join(home, "Library", "Caches")
	case filepath.IsAbs(chosen):
		return chosen
	case chosen != "":
		return fallback
	default:
		return filepath.Join(home, fallback)
	}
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
