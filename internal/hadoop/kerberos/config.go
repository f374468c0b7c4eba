package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"

	"sqoop/internal/textfile"
)

func configPaths() string { return cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf") }

var (
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
	cacheSetting = regexp.MustCompile(`(?m)^\s*default_ccache_name\s*=\s*(\S+)`)
)

// loadConfig follows includes and joins the sections of one name, which the library does not.
func loadConfig() (_ *config.Config, cacheName string, err error) {
	sections := map[string]string{}
	for _, path := range filepath.SplitList(configPaths()) {
		if err := gather(sections, path, 0); err != nil {
			return nil, "", fmt.Errorf("cannot read the Kerberos configuration: %w; name it in KRB5_CONFIG", err)
		}
	}
	var text strings.Builder
	for _, name := range []string{"[libdefaults]", "[realms]", "[domain_realm]"} {
		if sections[name] != "" {
			text.WriteString(name + "\n" + sections[name])
		}
	}
	// MIT's newer value for this switch stops the library's parser.
	parsed, err := config.NewFromString(regexp.MustCompile(`(?m)^\s*dns_canonicalize_hostname.*$`).ReplaceAllString(text.String(), ""))
	if _, isHarmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !isHarmless {
		return nil, "", fmt.Errorf("cannot read the Kerberos configuration %s: %w", configPaths(), err)
	}
	if match := cacheSetting.FindStringSubmatch(sections["[libdefaults]"]); match != nil {
		cacheName = match[1]
	}
	return parsed, cacheName, nil
}

func gather(sections map[string]string, path string, depth int) error {
	const deepest = 5
	text, err := textfile.ReadFile(path)
	section := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch directive, target, _ := strings.Cut(line, " "); {
		case err != nil, line == "":
		case directive == "include" && depth < deepest:
			err = gather(sections, strings.TrimSpace(target), depth+1)
		case directive == "includedir" && depth < deepest:
			entries, _ := os.ReadDir(strings.TrimSpace(target))
			for _, entry := range entries {
				if includedName.MatchString(entry.Name()) {
					_ = gather(sections, filepath.Join(strings.TrimSpace(target), entry.Name()), depth+1) // some are root's alone
				}
			}
		case line[0] == '[':
			section = line[:strings.IndexByte(line, ']')+1]
		default:
			sections[section] += line + "\n"
		}
	}
	return err
}

// cachePath also finds the file that Java would use where the configuration names a cache of another kind.
func cachePath(configured string) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	given := os.Getenv("KRB5CCNAME")
	usual := "/tmp/krb5cc_" + uid
	name := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", os.TempDir()).Replace(cmp.Or(given, configured, usual))
	kind, path, hasKind := strings.Cut(name, ":")
	if !hasKind || strings.Contains(kind, "/") {
		return name, nil
	}
	if kind == "FILE" {
		return path, nil
	}
	if _, err := os.Stat(usual); err == nil && given == "" {
		return usual, nil
	}
	return "", fmt.Errorf("the Kerberos ticket cache is of the kind %s:, and only a file can be read; run 'export KRB5CCNAME=FILE:%s; kinit', or give --keytab", kind, usual)
}
