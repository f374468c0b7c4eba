//go:build !linux

package jdbc

import "os"

// widen does nothing, since only Linux lets a program choose a pipe's size.
func widen(*os.File) {}
