package keeper

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/brisk"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/procs"
)

const (
	// drainLimit bounds what is read after the exit, when a background child may write on for ever.
	// The kernel buffers about a quarter of it.
	drainLimit = 256 << 10

	// reopenInterval is how often to look whether a program that closed its terminal has opened it again.
	reopenInterval = 250 * time.Millisecond
)

// A Program is the server's handle on a process that the keeper holds.
type Program struct {
	ID      string
	PID     int
	Master  *os.File
	Journal *os.File

	started chan error // the outcome of Start
	// Client.mu guards these.
	answered bool // the outcome is known
	disowned bool // Start gave up waiting for it

	exitOnce sync.Once
	exited   chan struct{}
	status   int // this and exitedAt are set before exited is closed
	exitedAt time.Time

	output  *brisk.Reader // of Master
	drained int
}

func newProgram(id string, master, journal *os.File) *Program {
	return &Program{
		ID: id, Master: master, Journal: journal, output: brisk.NewReader(master),
		started: make(chan error, 1), exited: make(chan struct{}),
	}
}

// Read returns the program's output, and io.EOF once it has exited and all that it wrote
// has been read. A read deadline on Master interrupts it.
func (p *Program) Read(buf []byte) (int, error) {
	for {
		n, err := p.output.Read(buf)
		if err == nil {
			return n, nil
		}
		if _, exited := p.Status(); exited {
			return p.drain(buf)
		}
		if !errors.Is(err, unix.EIO) && !errors.Is(err, io.EOF) {
			return 0, err
		}
		// Nobody has the terminal open, and usually the exit is about to be reported.
		select {
		case <-p.exited:
		case <-time.After(reopenInterval):
		}
	}
}

// drain reads without waiting: what the program wrote before it exited is in the kernel by now.
func (p *Program) drain(buf []byte) (n int, err error) {
	err = pty.Control(p.Master, func(fd int) error {
		n, err = unix.Read(fd, buf)
		return err
	})
	if err != nil || n == 0 || p.drained > drainLimit {
		return 0, io.EOF
	}
	p.drained += n
	return n, nil
}

// Status returns the exit status, which may be procs.UnknownStatus, if the program has exited.
func (p *Program) Status() (status int, exited bool) {
	select {
	case <-p.exited:
		return p.status, true
	default:
		return 0, false
	}
}

// ExitTime returns when a program that has exited did so, or zero if the keeper did not say.
func (p *Program) ExitTime() time.Time { return p.exitedAt }

// Abandon treats the program as exited, for one that cannot be killed.
func (p *Program) Abandon() { p.exit(procs.UnknownStatus, time.Now()) }

func (p *Program) exit(status int, at time.Time) {
	p.exitOnce.Do(func() {
		p.status, p.exitedAt = status, at
		close(p.exited)
		_ = p.Master.SetDeadline(time.Now()) // Wakes Read, and whoever is typing. Master may be closed already.
	})
}

func (p *Program) close() { closeAll([]*os.File{p.Master, p.Journal}) }
