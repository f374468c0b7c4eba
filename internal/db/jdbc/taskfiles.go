package jdbc

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/hadoop/hadoopconf"
)

// TaskFiles takes the jars that were named one by one, and those in the driver's directory if all of that was named.
func (s *source) TaskFiles() (files []string, properties hadoopconf.Conf) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files = []string{s.helperJar}
	driverJar, _ := url.Parse(s.driverJar)
	for _, entry := range s.classPath() {
		dir, isWildcard := strings.CutSuffix(entry, "*")
		entries, _ := os.ReadDir(dir)
		isDriver := func(e os.DirEntry) bool { return isSameFile(filepath.Join(dir, e.Name()), driverJar.Path) }
		if info, err := os.Stat(entry); err == nil && !info.IsDir() {
			files = append(files, entry)
		} else if isWildcard && driverJar != nil && slices.ContainsFunc(entries, isDriver) {
			for _, e := range entries {
				if strings.EqualFold(filepath.Ext(e.Name()), ".jar") {
					files = append(files, filepath.Join(dir, e.Name()))
				}
			}
		}
	}
	var names []string
	for i := range files {
		names = append(names, db.TaskFileName(i))
	}
	properties = hadoopconf.Conf{
		helperKey:    names[0],
		ClassPathKey: strings.Join(names[1:], ":"),
		JavaHomeKey:  "",
		heapKey:      s.Properties.String(heapKey, "512m"),
	}
	return files, properties
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
