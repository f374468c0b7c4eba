package locate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"sqoop/internal/hadoop/jceks"
	"sqoop/internal/textfile"
)

// ProviderKey is the property that lists the credential stores.
const ProviderKey = "hadoop.security.credential.provider.path"

var providerURI = regexp.MustCompile(`^(?:local)?jceks://([a-z0-9]+)(?:@([^/]*))?(/.*)$`)

// Secret finds an alias as Hadoop does: in each credential store, and then among the properties. It returns "" for none.
func (l *Locator) Secret(alias string) (string, error) {
	return l.secret(l.conf.List(ProviderKey), alias)
}

func (l *Locator) secret(providers []string, alias string) (string, error) {
	for _, provider := range providers {
		secret, found, err := l.lookIn(provider, alias)
		if errors.Is(err, jceks.ErrPassword) {
			err = fmt.Errorf("%w; set HADOOP_CREDSTORE_PASSWORD", err)
		}
		if err != nil {
			return "", fmt.Errorf("cannot read the credential store %s: %w", provider, err)
		}
		if found {
			return secret, nil
		}
	}
	if fallsBack, err := l.conf.Bool("hadoop.security.credential.clear-text-fallback", true); !fallsBack {
		return "", err
	}
	return l.conf[alias], nil
}

func (l *Locator) lookIn(provider, alias string) (secret string, found bool, err error) {
	const largestStore = 16 << 20
	match := providerURI.FindStringSubmatch(provider)
	if strings.HasPrefix(provider, "user:") {
		return "", false, nil // those of a running JVM
	} else if match == nil {
		return "", false, errors.New("write it like jceks://hdfs/PATH or jceks://file/PATH")
	}
	at, err := l.Locate(match[1] + "://" + match[2] + match[3])
	if err != nil {
		return "", false, err
	}
	file, err := at.FS.Open(l.ctx, at.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil // to Hadoop, it is an empty one
	} else if err != nil {
		return "", false, err
	}
	defer file.Close()
	store, readErr := io.ReadAll(io.LimitReader(file, largestStore))
	password, passwordErr := l.storePassword()
	if err := cmp.Or(readErr, passwordErr); err != nil {
		return "", false, err
	}
	return jceks.Find(store, password, alias)
}

func (l *Locator) storePassword() (string, error) {
	password := l.env.Get("HADOOP_CREDSTORE_PASSWORD")
	name := l.conf.String("hadoop.security.credstore.java-keystore-provider.password-file", "")
	if password != "" || name == "" {
		return cmp.Or(password, "none"), nil
	}
	if !filepath.IsAbs(name) { // Hadoop looks on its class path
		name = filepath.Join(cmp.Or(l.env.Get("HADOOP_CONF_DIR"), "/etc/hadoop/conf"), name)
	}
	password, err := textfile.ReadFile(name)
	return strings.TrimSpace(password), err
}
