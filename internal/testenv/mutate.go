package testenv

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"
	"time"
)

// Reader is a parser under test, which must survive any input.
type Reader struct {
	// Seeds are valid inputs.
	Seeds [][]byte
	// MostBytes bounds what one call may allocate. The count is the process's, so the test must not be parallel.
	MostBytes uint64
	// Read parses one input. It returns an error if it has found a fault, and not if the parser has refused the input.
	Read func(input []byte) error
}

// Fuzz makes a fuzz target of the reader. Without -fuzz, that reads only the seeds and any inputs that once failed.
func (r Reader) Fuzz(f *testing.F) {
	f.Helper()
	for _, seed := range r.Seeds {
		f.Add(seed)
	}
	f.Fuzz(r.Survives)
}

// Mutate reads a fixed sequence of damaged seeds, which is twenty times as long in an exhaustive run.
func (r Reader) Mutate(t *testing.T, count int) {
	t.Helper()
	if Exhaustive() {
		count *= 20
	}
	random := rand.New(rand.NewPCG(147, 0))
	for i := range count {
		input := slices.Clone(r.Seeds[i%len(r.Seeds)])
		for range 1 + random.IntN(3) {
			input = damage(random, input)
		}
		r.Survives(t, input)
	}
}

// Survives fails the test if the input causes a panic, a hang, a large allocation or a fault that Read finds.
func (r Reader) Survives(t *testing.T, input []byte) {
	t.Helper()
	const patience = time.Minute
	before := allocated()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		done <- r.Read(input)
	}()
	select {
	case err := <-done:
		if err != nil {
			t.Fatalf("%v\nThe input was %.4000q", err, input)
		}
	case <-time.After(patience):
		t.Fatalf("the reader hangs on %.4000q", input)
	}
	if taken := allocated() - before; taken > r.MostBytes {
		t.Fatalf("the reader took %d MB for %d bytes: %.4000q", taken>>20, len(input), input)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// awkward are extreme sizes in the usual encodings, and the marks at which text is cut.
var awkward = []string{
	"\x00", "\x01", "\x7f", "\x80", "\xff", "\x00\x00\x00\x00", "\xff\xff\xff\xff", "\x7f\xff\xff\xff", "\xff\xff\xff\x7f", "\x0f\xff\xff\xff",
	"\xff\xff\xff\xff\x07", "\xfe\xff\xff\x7f", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "\x8c\x0f\xff\xff\xff",
	"\n", "\r", `"`, "'", `\`, `\u`, ",", ";", ":", "/", "?", "&", "=", "@", "%", "[", "{", "null", "-1",
}

// damage may change input in place.
func damage(random *rand.Rand, input []byte) []byte {
	if len(input) == 0 {
		return input
	}
	at := random.IntN(len(input))
	end := min(at+1+random.IntN(32), len(input))
	word := []byte(awkward[random.IntN(len(awkward))])
	// Most changes keep the length, since in a binary format any other is noticed at once.
	switch random.IntN(12) {
	case 0:
		return input[:at]
	case 1:
		return slices.Delete(input, at, end)
	case 2:
		return slices.Insert(input, random.IntN(len(input)), slices.Clone(input[at:end])...)
	case 3:
		return slices.Insert(input, at, word...)
	case 4, 5, 6:
		copy(input[at:], word)
	case 7, 8:
		input[at] ^= 1 << random.IntN(8)
	case 9, 10:
		input[at] += byte(random.IntN(9) - 4)
	default:
		input[at] = byte(random.Uint32())
	}
	return input
}
