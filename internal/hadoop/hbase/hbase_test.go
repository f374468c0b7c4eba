package hbase

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
)

func newClient(conf hadoopconf.Conf) (*Client, error) {
	return New(hadoopconf.Client{Conf: conf}, logline.Logger{})
}

func TestTableNamesFollowHBasesRules(t *testing.T) {
	for table, isLegal := range map[string]bool{
		"orders":      true,
		"_a-b.c9":     true,
		"ns_1:orders": true,
		"заказы":      true,
		"":            false,
		".orders":     false,
		"-orders":     false,
		"a b":         false,
		"a,b":         false,
		"ns:":         false,
		"n-s:orders":  false,
		"a:b:c":       false,
	} {
		err := Target{Table: table, Family: "f"}.Validate()
		if (err == nil) != isLegal {
			t.Errorf("%q: got %v", table, err)
		}
	}
}

func TestFamilyNamesFollowHBasesRules(t *testing.T) {
	for family, isLegal := range map[string]bool{
		"a.b c":                  true,
		strings.Repeat("f", 127): true,
		strings.Repeat("f", 128): false,
		strings.Repeat("é", 64):  false,
		"":                       false,
		".f":                     false,
		"a:b":                    false,
		"a/b":                    false,
		`a\b`:                    false,
		"a\tb":                   false,
	} {
		err := Target{Table: "t", Family: family}.Validate()
		if (err == nil) != isLegal {
			t.Errorf("%q: got %v", family, err)
		}
	}
}

// In hbase:meta, a table of the default namespace goes without it.
func TestNamespaces(t *testing.T) {
	for table, want := range map[string][]string{
		"t":         {"default", "t", "t"},
		"default:t": {"default", "t", "t"},
		"ns:t":      {"ns", "t", "ns:t"},
	} {
		target := Target{Table: table}
		got := []string{string(target.name().Namespace), string(target.name().Qualifier), target.metaName()}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", table, got, want)
		}
	}
}

// A region holds its start and not its end, and keys are compared as unsigned bytes.
func TestFindingAKeysRegion(t *testing.T) {
	withGap := regions{
		{end: []byte("g"), server: "first"},
		{start: []byte("g"), end: []byte("m"), server: "second"},
		{start: []byte("t"), server: "last"},
	}
	for key, want := range map[string]string{
		"\x00": "first", "f\xff": "first", "g": "second", "g\x00": "second", "m": "", "s": "", "t": "last", "\xff": "last",
	} {
		got := ""
		if found := withGap.find([]byte(key)); found != nil {
			got = found.server
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", key, got, want)
		}
	}
	if found := withGap[1:].find([]byte("a")); found != nil {
		t.Errorf("a key before all regions is in %+v", found)
	}
}

// stored is a message as HBase keeps it.
func stored(t *testing.T, message proto.Message) string {
	t.Helper()
	encoded, err := proto.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return "PBUF" + string(encoded)
}

func TestRowsOfMeta(t *testing.T) {
	target := Target{Table: "t"}
	info := func(isOffline, isSplit bool) string {
		return stored(t, &pb.RegionInfo{
			RegionId:  new(uint64(1)),
			TableName: target.name(),
			StartKey:  []byte("a"),
			EndKey:    []byte("b"),
			Offline:   &isOffline,
			Split:     &isSplit,
		})
	}
	const row, server = "t,a,1.0f.", "rs:16020"
	for name, c := range map[string]struct {
		cells   map[string]string
		want    *region
		wantErr string
	}{
		"open": {
			cells: map[string]string{"info:regioninfo": info(false, false), "info:server": server},
			want:  &region{name: []byte(row), start: []byte("a"), end: []byte("b"), server: server},
		},
		"unassigned": {cells: map[string]string{"info:regioninfo": info(false, false)}},
		"offline":    {cells: map[string]string{"info:regioninfo": info(true, false), "info:server": server}},
		"split":      {cells: map[string]string{"info:regioninfo": info(false, true), "info:server": server}},
		"enabled":    {cells: map[string]string{"table:state": "\x08\x00"}},
		"disabled":   {cells: map[string]string{"table:state": "\x08\x01"}, wantErr: "is disabled"},
		"foreign":    {cells: map[string]string{"info:regioninfo": "other"}, wantErr: "not as HBase 2 writes it"},
	} {
		var cells []*pb.Cell
		for column, value := range c.cells {
			family, qualifier, _ := strings.Cut(column, ":")
			cells = append(cells, &pb.Cell{Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier), Value: []byte(value)})
		}
		got, err := readRegion(target, cells)
		if !reflect.DeepEqual(got, c.want) || (err != nil) != (c.wantErr != "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAServersAddressInZooKeeper(t *testing.T) {
	record := stored(t, &pb.Master{Master: &pb.ServerName{HostName: new("master"), Port: new(uint32(16000))}})
	for data, want := range map[string]string{
		"\xff\x00\x00\x00\x02id" + record: "master:16000",
		"\xff\x00\x00\x7f\x02id" + record: "",
		"\xff\x00\x00\x00\x02idmaster,1":  "",
		"":                                "",
	} {
		got, ok := parseServer([]byte(data))
		if got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v", data, got, ok)
		}
	}
}

// KeyValueCodec writes a cell's length, and then a KeyValue: the lengths of the key and the value, the key and the value.
// The key is the row and the family, each after its length, and then the qualifier, the time and the type.
func TestCellsAreKeyValues(t *testing.T) {
	const latest = "\x7f\xff\xff\xff\xff\xff\xff\xff"
	const key = "\x00\x03row" + "\x02cf" + "q" + latest
	const put, deleteColumn = "\x04", "\x0c"
	for name, c := range map[string]struct {
		kind  pb.MutationProto_MutationType
		value []byte
		want  string
	}{
		"a value": {
			kind:  pb.MutationProto_PUT,
			value: []byte("hi"),
			want:  "\x00\x00\x00\x1c" + "\x00\x00\x00\x12" + "\x00\x00\x00\x02" + key + put + "hi",
		},
		"an empty value": {
			kind:  pb.MutationProto_PUT,
			value: []byte{},
			want:  "\x00\x00\x00\x1a" + "\x00\x00\x00\x12" + "\x00\x00\x00\x00" + key + put,
		},
		"a deletion": {
			kind: pb.MutationProto_DELETE,
			want: "\x00\x00\x00\x1a" + "\x00\x00\x00\x12" + "\x00\x00\x00\x00" + key + deleteColumn,
		},
		"no put of nil":          {kind: pb.MutationProto_PUT},
		"no deletion of a value": {kind: pb.MutationProto_DELETE, value: []byte("hi")},
	} {
		var b batch
		isAdded := b.add(c.kind, []byte("row"), "cf", []Cell{{Qualifier: []byte("q"), Value: c.value}})
		if string(b.cells) != c.want || isAdded != (c.want != "") {
			t.Errorf("%s: got %q, %v; want %q", name, b.cells, isAdded, c.want)
		}
		if isAdded && string(b.key(b.mutations[0])) != "row" {
			t.Errorf("%s: the row's key is %q", name, b.key(b.mutations[0]))
		}
	}
}

func TestTheDefaultsAreHBases(t *testing.T) {
	c, err := newClient(hadoopconf.Conf{"hbase.rootdir": "/hbase"})
	if err != nil {
		t.Fatal(err)
	}
	if c.retries != 15 || c.bufferBytes != 2097152 || c.pause != 100*time.Millisecond || c.timeout != time.Minute || c.IsSecured() {
		t.Errorf("got %+v", c)
	}
}

func TestTheQuorum(t *testing.T) {
	for _, c := range []struct {
		hosts, port string
		want        []string
	}{
		{want: []string{"127.0.0.1:2181"}},
		{hosts: "a, b:2222", want: []string{"a:2181", "b:2222"}},
		{hosts: "a,b:2222", port: "2182", want: []string{"a:2182", "b:2222"}},
	} {
		client, err := newClient(hadoopconf.Conf{"hbase.zookeeper.quorum": c.hosts, "hbase.zookeeper.property.clientPort": c.port})
		if err != nil || !slices.Equal(client.quorum, c.want) {
			t.Errorf("%+v: got %+v, %v", c, client, err)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, conf := range map[string]hadoopconf.Conf{
		"no hbase-site.xml":  {"fs.defaultFS": "hdfs://prod"},
		"hbase.client.pause": {"hbase.client.pause": "soon"},
		"hbase.rpc.timeout":  {"hbase.rpc.timeout": "-1"},
	} {
		_, err := newClient(conf)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", conf, err)
		}
	}
}
