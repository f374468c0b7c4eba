package jdbc

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a pipe hold several batches of rows. At its usual 64 KiB, both sides would sleep twice within each batch.
// A user who has used up the allowance for pipes is refused, and keeps the usual size.
func widen(pipe *os.File) {
	const size = 1 << 20
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) })
}
