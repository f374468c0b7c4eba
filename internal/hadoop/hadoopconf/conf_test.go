package hadoopconf_test

import (
	"maps"
	"strings"
	"testing"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/testenv"
)

func TestFilesAreLayeredAsHadoopDoes(t *testing.T) {
	included := testenv.WriteFile(t, "more.xml", `<configuration><property name="included" value="yes"/></configuration>`)
	site := testenv.WriteFile(t, "core-site.xml", `<?xml version="1.0" encoding="ISO-8859-1"?>
		<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
		<property><name> fs.default.name </name><value>hdfs://${host}:${env.PORT:-8020}</value></property>
		<property><name>host</name><value>caf`+"\xe9"+`</value><final>true</final></property>
		<property><name>forced</name><value>site</value><final>true</final></property>
		<property><name>unknown</name><value>${nothing}/${user.name}</value></property>
		<xi:include href="`+included+`"/>
		<xi:include href="absent.xml"><xi:fallback/></xi:include>
		</configuration>`)
	later := testenv.WriteFile(t, "later.xml", "\ufeff<configuration><property><name>host</name><value>other</value></property></configuration>")
	loader := hadoopconf.NewLoader()
	testenv.Must(t, loader.Add(site))
	testenv.Must(t, loader.Add(later))
	loader.Set("forced", "command line")
	got := loader.Resolve(func(string) (string, bool) { return "", false }, map[string]string{"user.name": "etl"})
	want := hadoopconf.Conf{"fs.defaultFS": "hdfs://café:8020", "host": "café", "forced": "command line", "unknown": "${nothing}/etl", "included": "yes"}
	if !maps.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

func TestBrokenFilesAreNamedAndNotQuoted(t *testing.T) {
	err := hadoopconf.NewLoader().Add(testenv.WriteFile(t, "bad.xml", "<configuration>\n<value>pass&hunter2;</value>"))
	testenv.WantError(t, err, "bad.xml", "line 2")
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error quotes the file: %v", err)
	}
	loop := testenv.WriteFile(t, "loop.xml", `<configuration><include href="loop.xml"/></configuration>`)
	testenv.WantError(t, hadoopconf.NewLoader().Add(loop), "includes itself")
}

func TestSizes(t *testing.T) {
	conf := hadoopconf.Conf{"block": " 128M ", "bad": "big"}
	if n, err := conf.Size("block", 0); n != 128<<20 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	_, err := conf.Size("bad", 0)
	testenv.WantError(t, err, "property bad")
}
