// Package sasl carries messages in frames, as Hive and HBase do during and after a login.
package sasl

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"sqoop/internal/hadoop/kerberos"
)

// largestFrame keeps a server that speaks something else from costing much memory.
const largestFrame = 64 << 20

// AppendFrame puts the length in front.
func AppendFrame(dst, content []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(content))), content...)
}

// ReadFrame is its inverse.
func ReadFrame(in io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(in, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > largestFrame {
		return nil, fmt.Errorf("it sent a message of %d bytes", size)
	}
	content := make([]byte, size)
	_, err := io.ReadFull(in, content)
	return content, err
}

// Frames is the stream after a login.
type Frames struct {
	In  io.Reader
	Out io.Writer
	// Security is nil unless messages are protected.
	Security *kerberos.Context
	received bytes.Reader
}

func (f *Frames) Read(p []byte) (int, error) {
	for f.received.Len() == 0 {
		frame, err := ReadFrame(f.In)
		if err == nil && f.Security != nil {
			frame, err = f.Security.Unwrap(frame)
		}
		if err != nil {
			return 0, err
		}
		f.received.Reset(frame)
	}
	return f.received.Read(p)
}

func (f *Frames) Write(p []byte) (n int, err error) {
	const longestFrame = 60_000 // below Java's default buffer, once wrapped
	for frame := range slices.Chunk(p, longestFrame) {
		if f.Security != nil {
			frame, err = f.Security.Wrap(frame)
		}
		if err == nil {
			_, err = f.Out.Write(AppendFrame(nil, frame))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
