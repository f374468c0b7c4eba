package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"golang.org/x/sys/unix"
)

// garbage is how much may gather between collections. The clients of HDFS and HBase make some for every packet.
const garbage = 24 << 20

// ballast is never touched, so it takes no memory. Without it, the collector would run without pause beside text's tiny heap.
var ballast []byte

// boundGarbage keeps Go from letting as much garbage gather as there is live data, such as Parquet's row groups.
func boundGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	if ballast == nil {
		ballast = make([]byte, garbage)
		// Go clears all of it if it overlaps memory that was in use. The pages that this touched are given back.
		_ = unix.Madvise(ballast, unix.MADV_DONTNEED)
	}
	const leastPercent = 10
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(int(100*garbage/max(live[0].Value.Uint64(), garbage)), leastPercent))
	// The next collection finds this object dead, and so calls back.
	runtime.AddCleanup(new([4]*byte), func(struct{}) { boundGarbage() }, struct{}{})
}
