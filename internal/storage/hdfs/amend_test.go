package hdfs

import (
	"io"
	"math"
	"net"
	"strings"
	"testing"

	"sqoop/internal/hadoop/hadoopconf"
)

// A Kerberised namenode refuses at the first bytes and hangs up, which on a busy machine is before our first request.
func TestARefusalOutlivesItsConnection(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s, err := readSettings(hadoopconf.Client{User: "etl"}, listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	c, err := connect(t.Context(), &cluster{settings: s})
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()

	const callField, statusField, refusedCall, fatal = 1, 2, math.MaxUint32, 2
	namenode, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.ReadFull(namenode, make([]byte, len("hrpc")))
	_, _ = namenode.Write(pack(withNumber(withNumber(nil, callField, refusedCall), statusField, fatal)))
	_ = namenode.Close()

	err = c.ask("stat", "/", func() error { _, err := c.Stat("/"); return err })
	if err == nil || !strings.Contains(err.Error(), "the cluster needs Kerberos") {
		t.Fatalf("got %v", err)
	}
}
