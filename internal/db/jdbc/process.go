package jdbc

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// process is a running helper. All of a source's connections share one, as an embedded database needs them to.
type process struct {
	command *exec.Cmd
	output  tail
	// ended is closed once the process is gone, and err says how.
	ended chan struct{}
	err   error

	writing  sync.Mutex
	requests io.WriteCloser

	mu       sync.Mutex
	sessions map[uint32]*session
	lastID   uint32
}

// session is one connection's share of the pipes. It has at most two requests open, so delivering a reply never waits.
type session struct {
	*process
	id uint32
	// replies holds frames, and spare those that may be filled again.
	replies, spare chan []byte
}

// echo is the JVM's copy of a variable such as JAVA_TOOL_OPTIONS, which may hold a secret.
var echo = regexp.MustCompile(`(?m)^(NOTE: )?Picked up .*\n`)

func withoutEchoes(output string) string { return strings.TrimSpace(echo.ReplaceAllString(output, "")) }

// startProcess takes a function that hides the secrets in what Java prints.
func startProcess(java string, arguments, environment []string, redact func(string) string) (*process, error) {
	p := &process{command: exec.Command(java, arguments...), ended: make(chan struct{}), sessions: map[uint32]*session{}}
	replies, theirEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirEnd.Close()
	widen(replies)
	p.command.Env = environment
	p.command.ExtraFiles = []*os.File{theirEnd}
	p.command.Stdout = &p.output
	p.command.Stderr = &p.output
	// Ctrl-C must reach only us, so that we can say what became of the run.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.command.WaitDelay = time.Second
	p.requests, err = p.command.StdinPipe()
	if err == nil {
		err = p.command.Start()
	}
	if err != nil {
		_ = replies.Close()
		return nil, fmt.Errorf("cannot start %s: %w", java, err)
	}
	go func() {
		defer close(p.ended)
		p.deliver(replies)
		_ = replies.Close()
		p.reap()
		p.err = fmt.Errorf("the Java helper ended (%v)", p.command.ProcessState)
		if said := redact(withoutEchoes(string(p.output))); said != "" {
			p.err = fmt.Errorf("%w after this: %s", p.err, said[max(len(said)-600, 0):])
		}
	}()
	return p, nil
}

func (p *process) deliver(replies io.Reader) {
	for header := make([]byte, headerSize); ; {
		if _, err := io.ReadFull(replies, header); err != nil {
			return
		}
		p.mu.Lock()
		s := cmp.Or(p.sessions[binary.BigEndian.Uint32(header)], &session{})
		p.mu.Unlock()
		var frame []byte
		select {
		case frame = <-s.spare:
		default:
		}
		size := int(binary.BigEndian.Uint32(header[4:]))
		frame = slices.Grow(frame[:0], size)[:size]
		if _, err := io.ReadFull(replies, frame); err != nil {
			return
		}
		select {
		case s.replies <- frame:
		default: // its connection has given up
		}
	}
}

// reap gives the process a little longer than it gives itself.
func (p *process) reap() {
	_ = p.requests.Close()
	killer := time.AfterFunc(5*time.Second, func() { _ = p.command.Process.Kill() })
	defer killer.Stop()
	_ = p.command.Wait() // ProcessState tells
}

// stop returns once the process is gone, and with it any lock on an embedded database.
func (p *process) stop() {
	_ = p.requests.Close()
	select {
	case <-p.ended:
	case <-time.After(5 * time.Second):
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
		<-p.ended
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) newSession() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID++
	s := &session{process: p, id: p.lastID, replies: make(chan []byte, 2), spare: make(chan []byte, 2)}
	p.sessions[s.id] = s
	return s
}

// send leaves a broken pipe to be found by whoever waits for the reply.
func (s *session) send(r request) {
	binary.BigEndian.PutUint32(r, s.id)
	binary.BigEndian.PutUint32(r[4:], uint32(len(r)-headerSize))
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.requests.Write(r)
}

func (s *session) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, s.id)
}

// tail keeps the last lines that were written to it.
type tail []byte

func (t *tail) Write(text []byte) (int, error) {
	const kept = 8 << 10
	*t = append(*t, text...)
	if len(*t) > kept {
		_, whole, _ := strings.Cut(string((*t)[len(*t)-kept:]), "\n") // half a secret could not be hidden
		*t = tail(whole)
	}
	return len(text), nil
}
