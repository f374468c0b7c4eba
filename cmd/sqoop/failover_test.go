package main

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"sqoop/internal/testenv"
)

func TestAnImportOutlastsAClustersFaults(t *testing.T) {
	t.Parallel()
	cluster, d := testenv.PrivateCluster(t, "ha", "hdfs"), testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t SELECT n, repeat(md5(n::text), 30) FROM generate_series(1, 16000) n")
	s := connected(t, d, "HADOOP_CONF_DIR="+cluster.ConfDir)
	const arguments = " $DB --table t -m 2 -Ddfs.blocksize=1m --consistency required --target-dir /data/"
	// The import is paused while a fault is arranged, however long that takes. The fault then lasts for a spell.
	during := func(dir, flags string, fault, mend func()) *process {
		const spell = 3 * time.Second
		p := s.start("exec sqoop import" + arguments + dir + " --max-rows-per-second 3000 " + flags)
		testenv.Await(t, "the mappers begin", func() bool { return strings.Contains(p.log(), "number of splits") })
		time.Sleep(time.Second)
		testenv.Must(t, p.Process.Signal(syscall.SIGSTOP))
		fault()
		if strings.Contains(p.log(), "Retrieved") {
			t.Fatalf("%s ended before its fault", dir)
		}
		testenv.Must(t, p.Process.Signal(syscall.SIGCONT))
		if mend != nil {
			time.Sleep(spell)
			mend()
		}
		_ = p.Wait()
		return p
	}
	survives := func(dir string, fault, mend func()) {
		if p := during(dir, "", fault, mend); !p.ProcessState.Success() {
			t.Fatalf("%s:\n%s", dir, p.log())
		}
		s.agrees("sqoop verify" + arguments + dir)
	}

	survives("safe-mode", func() { cluster.Run("dfsadmin", "-safemode", "enter") }, func() { cluster.Run("dfsadmin", "-safemode", "leave") })
	survives("failover", func() { cluster.Kill("namenode") }, func() { cluster.Run("haadmin", "-transitionToActive", "--forceactive", "namenode2") })
	survives("datanode", func() { cluster.Kill("datanode2") }, nil)
	s.want(`hdfs dfs -cat '/data/*/part*' | sort | uniq -c | awk '$1 == 3' | wc -l`, "16000\n")

	p := during("lost", "-Dsqoop.hdfs.patience.ms=1000 -Dmapreduce.map.maxattempts=2", func() { cluster.Kill("namenode2") }, nil)
	p.wantFailure(t, "cannot reach the namenode")
}
