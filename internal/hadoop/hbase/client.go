// Package hbase writes cells to HBase 2, over its own RPC.
package hbase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
)

// Properties matches those that a Client reads.
var Properties = regexp.MustCompile(`^(hbase\.(zookeeper|client|rpc|security\.authentication|(master|regionserver)\.kerberos)|zookeeper\.znode)`)

// Client is a cluster that has been described but not yet contacted. Several goroutines may use it.
type Client struct {
	site   hadoopconf.Client
	conf   hadoopconf.Conf
	user   string
	log    logline.Logger
	quorum []string
	// retries follow a first attempt. Their pauses are multiples of pause.
	retries, bufferBytes int64
	pause, timeout       time.Duration
}

// New reads the settings, and contacts nothing.
func New(site hadoopconf.Client, log logline.Logger) (*Client, error) {
	conf := site.Conf
	// Like HBase, a configuration that names no quorum means this machine.
	if !slices.ContainsFunc(slices.Collect(maps.Keys(conf)), func(key string) bool { return strings.HasPrefix(key, "hbase.") }) {
		return nil, errors.New("no hbase-site.xml was found; set HBASE_CONF_DIR, or give -D hbase.zookeeper.quorum=HOST")
	}
	c := &Client{site: site, conf: conf, user: site.User, log: log}
	for _, host := range strings.Fields(strings.ReplaceAll(conf.String("hbase.zookeeper.quorum", "127.0.0.1"), ",", " ")) {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host = net.JoinHostPort(host, conf.String("hbase.zookeeper.property.clientPort", "2181"))
		}
		c.quorum = append(c.quorum, host)
	}
	var pause, timeout int64
	var errs [4]error
	c.retries, errs[0] = conf.Size("hbase.client.retries.number", 15)
	c.bufferBytes, errs[1] = conf.Size("hbase.client.write.buffer", 2<<20)
	pause, errs[2] = conf.Size("hbase.client.pause", 100)
	timeout, errs[3] = conf.Size("hbase.rpc.timeout", 60_000)
	c.pause = time.Duration(pause) * time.Millisecond
	c.timeout = time.Duration(cmp.Or(timeout, 60_000)) * time.Millisecond
	return c, errors.Join(errs[:]...)
}

// IsSecured reports whether the cluster needs Kerberos.
func (c *Client) IsSecured() bool {
	return strings.EqualFold(c.conf.String("hbase.security.authentication", ""), "kerberos")
}

// backoff is HBase's own, which with the defaults lasts about two minutes.
var backoff = []time.Duration{1, 2, 3, 5, 10, 20, 40, 100, 100, 100, 100, 200}

// errProgress has retry count again from the start.
var errProgress = errors.New("some of the work was done")

// retry repeats a step until it succeeds, or fails in a way that will not pass.
func (c *Client) retry(ctx context.Context, step func() error) error {
	for failures := 0; ; failures++ {
		err := step()
		if _, isFinal := errors.AsType[final](err); err == nil || isFinal || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if errors.Is(err, errProgress) {
			failures = 0
		} else if int64(failures) >= c.retries {
			return fmt.Errorf("HBase failed %d times, the last with: %w", failures+1, err)
		}
		c.log.Debugf("Trying again after: %v", err)
		select {
		case <-ctx.Done():
		case <-time.After(c.pause * backoff[min(failures, len(backoff)-1)]):
		}
	}
}

// final marks a failure that no retry would mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// serverAt reads the address in one of HBase's nodes in ZooKeeper. Each kind of record starts with it.
func (c *Client) serverAt(ctx context.Context, node string) (string, error) {
	const patience = 10 * time.Second
	node = path.Join(c.conf.String("zookeeper.znode.parent", "/hbase"), node)
	keeper, _, err := zk.Connect(c.quorum, patience, zk.WithLogger(log.New(io.Discard, "", 0)))
	var data []byte
	if err == nil {
		bounded, cancel := context.WithTimeout(ctx, patience)
		context.AfterFunc(bounded, keeper.Close)
		data, _, err = keeper.Get(node)
		cancel()
	}
	if errors.Is(err, zk.ErrNoNode) {
		return "", fmt.Errorf("ZooKeeper has no %s; check that HBase runs, and zookeeper.znode.parent", node)
	} else if err != nil {
		return "", fmt.Errorf("cannot reach ZooKeeper at %s (%w); check hbase.zookeeper.quorum", strings.Join(c.quorum, ","), err)
	}
	// A byte, a length and the writer's name come first.
	var record pb.Master
	if len(data) > 5 {
		data = data[min(5+int(binary.BigEndian.Uint32(data[1:])), len(data)):]
	}
	if content, ok := withoutMagic(data); !ok || proto.Unmarshal(content, &record) != nil {
		return "", final{fmt.Errorf("%s in ZooKeeper is not as HBase 2 writes it", node)}
	}
	return net.JoinHostPort(record.GetMaster().GetHostName(), strconv.Itoa(int(record.GetMaster().GetPort()))), nil
}

func withoutMagic(stored []byte) ([]byte, bool) { return bytes.CutPrefix(stored, []byte("PBUF")) }
