package shell

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/pty"
)

const (
	inputPrefix  = "panemux-input-"
	readInterval = 16 * time.Millisecond
)

// A Pipe is a named pipe for a job's standard input. Unlike the terminal it echoes nothing,
// carries any bytes, and takes what the command has not read with it.
type Pipe struct {
	Path string // as the shell sees it

	file   *os.File
	unlink sync.Once
	dir    int
}

// NewPipe makes a pipe among the temporary files of the shell pid.
func NewPipe(pid int, sandboxed bool) (*Pipe, error) {
	seenAs, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir := seenAs + "/."
	if sandboxed { // Its files are its own to replace, so no link of its making is followed.
		seenAs, dir = "/tmp", fmt.Sprintf("/proc/%d/root/tmp", pid)
	}
	p := &Pipe{Path: filepath.Join(seenAs, inputPrefix+rand.Text())}
	if p.dir, err = unix.Open(dir, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err != nil {
		return nil, &fs.PathError{Op: "open", Path: seenAs, Err: err}
	}
	if err := p.create(); err != nil {
		p.Close()
		return nil, &fs.PathError{Op: "create", Path: p.Path, Err: err}
	}
	return p, nil
}

func (p *Pipe) create() error {
	if err := makeFIFO(p.dir, p.Path); err != nil {
		return err
	}
	// With both ends open here, neither this nor the shell's open waits for the other.
	fd, err := unix.Openat(p.dir, filepath.Base(p.Path), unix.O_RDWR|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	p.file = os.NewFile(uintptr(fd), p.Path)
	if info, err := p.file.Stat(); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		return cmp.Or(err, errors.New("it has been replaced"))
	}
	return nil
}

// Write blocks while the command does not read, until Close.
func (p *Pipe) Write(data []byte) (int, error) { return p.file.Write(data) }

// AwaitRead waits until the command has read any of the written bytes, and reports false at Close. No event tells of a read.
func (p *Pipe) AwaitRead(written int) bool {
	for pause := time.Millisecond; ; pause = min(2*pause, readInterval) {
		var unread int
		err := pty.Control(p.file, func(fd int) (err error) {
			unread, err = unix.IoctlGetInt(fd, fionread)
			return err
		})
		if err != nil || unread < written {
			return err == nil
		}
		time.Sleep(pause)
	}
}

// Unlink removes the pipe's name, for when the shell has opened it.
func (p *Pipe) Unlink() {
	p.unlink.Do(func() {
		_ = unix.Unlinkat(p.dir, filepath.Base(p.Path), 0) // It may have been cleared away.
		_ = unix.Close(p.dir)
	})
}

// Close ends the input. It may be called more than once.
func (p *Pipe) Close() {
	p.Unlink()
	p.file.Close()
}
