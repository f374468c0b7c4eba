package hdfs_test

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

func TestAStallAtAnyCallEndsInAnError(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	dir := cluster.NewDir()
	conf := hadoopconf.Conf{"ipc.client.rpc-timeout.ms": "300", "dfs.client.socket-timeout": "600", "sqoop.hdfs.patience.ms": "1"}
	for _, method := range []string{"getServerDefaults", "create", "addBlock", "complete", "getBlockLocations"} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			var hasStalled atomic.Bool
			proxy := testenv.Proxy(t, namenode(cluster), func(client, server net.Conn) {
				go func() { _, _ = io.Copy(client, server) }()
				for request := make([]byte, 1<<16); ; {
					n, err := client.Read(request)
					if err != nil {
						return
					}
					if bytes.Contains(request[:n], []byte(method)) {
						hasStalled.Store(true)
						testenv.Silence(client, server)
						return
					}
					_, _ = server.Write(request[:n])
				}
			})
			// On a busy machine, a call before that one may time out too.
			for try := 0; try < 20 && !hasStalled.Load(); try++ {
				fsys := open(t, conf, proxy)
				name := dir.Join(testenv.Name()).Path
				err := storage.WriteFile(t.Context(), fsys, name, []byte("x"))
				if err == nil {
					_, err = storage.ReadFile(t.Context(), fsys, name)
				}
				testenv.WantError(t, err, "unavailable")
			}
			if !hasStalled.Load() {
				t.Error("the call was never made")
			}
		})
	}
}
