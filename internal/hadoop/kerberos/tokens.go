package kerberos

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"sqoop/internal/hadoop/hadoopconf"
)

// Token is a delegation token, which stands in for Kerberos inside a job of the cluster.
type Token = gohdfs.Token

const tokenVariable = "HADOOP_TOKEN_FILE_LOCATION"

// Tokens returns this process's of one kind. There are none if a keytab was given, which wins.
func Tokens(site hadoopconf.Client, kind string) (tokens []*Token, err error) {
	if site.Env.Get(tokenVariable) == "" || site.Conf.String(KeytabKey, "") != "" {
		return nil, nil
	}
	for path := range strings.SplitSeq(site.Env.Get(tokenVariable), ",") {
		file, err := gohdfs.LoadCredentialsFile(strings.TrimSpace(path))
		if err != nil {
			return nil, fmt.Errorf("cannot read $%s: %w; it must be as YARN writes it, or 'hadoop dtutil … -format java'", tokenVariable, err)
		}
		for _, alias := range slices.Sorted(maps.Keys(file.Tokens)) {
			if file.Tokens[alias].Kind == kind {
				tokens = append(tokens, file.Tokens[alias])
			}
		}
	}
	return tokens, nil
}

// User returns the short name under which a secured cluster knows us, or "" if that is not known.
func User(site hadoopconf.Client) string {
	if !IsRequired(site.Conf) {
		return ""
	}
	if tokens, _ := Tokens(site, gohdfs.HDFSDelegationTokenKind); len(tokens) > 0 {
		// An identifier starts with a version, and the owner's length and name.
		if id := tokens[0].Identifier; len(id) > 2 && int(id[1]) <= min(len(id)-2, 127) {
			owner := string(id[2 : 2+int(id[1])])
			return owner[:strings.IndexAny(owner+"@", "/@")]
		}
	}
	if identity, err := Configured(site); err == nil {
		return identity.ShortName()
	}
	return ""
}
