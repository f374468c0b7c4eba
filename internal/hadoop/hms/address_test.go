package hms

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/hadoop/hadoopconf"
)

// Hive's form is jdbc:hive2://HOST:PORT,…/DATABASE;SESSION_VARIABLES?HIVE_CONF_LIST#HIVE_VARIABLES.
func TestServerURLsAreReadAsByHivesDriver(t *testing.T) {
	usual := []string{"hive:10000"}
	for text, want := range map[string]ServerURL{
		"jdbc:hive2://hive":                                 {addresses: usual},
		"jdbc:hive2://hive:10001/sales\n":                   {addresses: []string{"hive:10001"}, Database: "sales"},
		"jdbc:hive2://a:1,b,[::1]/":                         {addresses: []string{"a:1", "b:10000", "[::1]:10000"}},
		"jdbc:hive2://hive/;user=etl;password=a=b@":         {addresses: usual, user: "etl", password: "a=b@"},
		"jdbc:hive2://hive;principal=hive/_HOST@EX":         {addresses: usual, principal: "hive/_HOST@EX"},
		"jdbc:hive2://hive/;auth=noSasl":                    {addresses: usual, isBare: true},
		"jdbc:hive2://hive/;auth=delegationToken":           {addresses: usual, wantsToken: true},
		"jdbc:hive2://hive/;ssl=false;transportMode=binary": {addresses: usual},
		"jdbc:hive2://hive/db?tez.queue.name=etl;a=b#day=1": {
			addresses: usual,
			Database:  "db",
			settings:  map[string]string{"set:hiveconf:tez.queue.name": "etl", "set:hiveconf:a": "b"},
		},
	} {
		if want.settings == nil {
			want.settings = map[string]string{}
		}
		got, err := ParseServerURL(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestARefusedServerURLIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:hive://hive/;password=hush":                               "must be written like",
		"jdbc:hive2:///;password=hush":                                  "must be written like",
		"jdbc:hive2://etl:hush@hive":                                    "must be written like",
		"jdbc:hive2://hive/;password=hush;ssl=TRUE":                     "has ssl,",
		"jdbc:hive2://hive/;password=hush;transportMode=http":           "has transportMode,",
		"jdbc:hive2://zk/;password=hush;serviceDiscoveryMode=zooKeeper": "has serviceDiscoveryMode,",
	} {
		_, err := ParseServerURL(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestMetastoreAddresses(t *testing.T) {
	for uri, want := range map[string]string{
		"thrift://meta:9084": "meta:9084",
		"thrift://meta":      "meta:9083",
		"thrift://[::1]":     "[::1]:9083",
		"meta:9083":          "",
		"http://meta:9083":   "",
		"thrift://:9083":     "",
	} {
		got, err := metastoreAddress(uri)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", uri, got, err, want)
		}
	}
}

func TestHivesOwnPropertyNamesTheMetastoresFirst(t *testing.T) {
	conf := hadoopconf.Conf{"metastore.thrift.uris": "thrift://alone"}
	if got := MetastoreURIs(conf); !slices.Equal(got, []string{"thrift://alone"}) {
		t.Errorf("got %q", got)
	}
	conf["hive.metastore.uris"] = "thrift://a,\n thrift://b"
	if got := MetastoreURIs(conf); !slices.Equal(got, []string{"thrift://a", "thrift://b"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyHivesOwnClientsLeadToTheMetastore(t *testing.T) {
	for class, isRefused := range map[string]bool{
		"": false,
		"org.apache.hadoop.hive.ql.metadata.SessionHiveMetaStoreClientFactory":     false,
		"com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory": true,
	} {
		err := CheckClient(hadoopconf.Conf{"hive.metastore.client.factory.class": class})
		if (err != nil) != isRefused {
			t.Errorf("%s: got %v", class, err)
		}
	}
}
