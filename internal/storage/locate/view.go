package locate

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"sqoop/internal/storage"
)

const mountPrefix = "fs.viewfs.mounttable."

// isView is true for viewfs://, and for a scheme that the configuration overloads with a mount table.
func (l *Locator) isView(scheme, authority string) bool {
	return scheme == "viewfs" || strings.Contains(l.conf.String("fs."+scheme+".impl", ""), ".View") && len(l.mounts(authority)) > 0
}

func (l *Locator) mountTable(authority string) string {
	name, _, _ := strings.Cut(authority, ":")
	return mountPrefix + cmp.Or(name, l.conf.String(mountPrefix+"default.name.key", "default")) + "."
}

// mounts returns the target of each link, by its path.
func (l *Locator) mounts(authority string) map[string]string {
	table := l.mountTable(authority)
	links := map[string]string{}
	if root := cmp.Or(l.conf.String(table+"linkMergeSlash", ""), l.conf.String(table+"linkFallback", "")); root != "" {
		links["/"] = root
	}
	for key := range l.conf {
		if link, ok := strings.CutPrefix(key, table+"link."); ok {
			links[path.Clean(link)] = l.conf.String(key, "")
		}
	}
	return links
}

// locateInView follows the longest link, so that all later work is on one real file system.
func (l *Locator) locateInView(authority, name string) (storage.Location, error) {
	table := l.mountTable(authority)
	links := l.mounts(authority)
	l.views[authority] = true
	if !path.IsAbs(name) {
		name = path.Join("/", l.conf.String(table+"homedir", "/user"), l.user, name)
	}
	name = path.Clean(name)
	for dir := name; dir != "/"; dir = path.Dir(dir) {
		if links[dir] != "" {
			return l.followLink(links[dir], name[len(dir):])
		}
	}
	// Any of these might lead elsewhere than the fallback does.
	for key := range l.conf {
		rest, isOurs := strings.CutPrefix(key, table)
		if kind, _, _ := strings.Cut(rest, "."); isOurs && (kind == "linkMerge" || kind == "linkNfly" || kind == "linkRegex") {
			return storage.Location{}, fmt.Errorf("%s is under no plain link of the mount table, and %s is not supported; give the real hdfs:// path", name, kind)
		}
	}
	for link := range links {
		if link != "/" && strings.HasPrefix(link, strings.TrimSuffix(name, "/")+"/") {
			return storage.Location{}, fmt.Errorf("%s only holds the mount point %s; name a path below a mount point", name, link)
		}
	}
	if links["/"] == "" {
		return storage.Location{}, fmt.Errorf("%s is under no mount point; check the properties %slink.*", name, table)
	}
	return l.followLink(links["/"], name)
}

func (l *Locator) followLink(target, below string) (storage.Location, error) {
	scheme, authority, root := splitURI(target)
	at, err := l.locateReal(scheme, authority, path.Join(root, below))
	if err == nil && strings.Trim(below, "/") == "" {
		l.mountRoots[at.String()] = true
	}
	return at, err
}
