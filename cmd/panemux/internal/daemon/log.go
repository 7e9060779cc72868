package daemon

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const maxLogSize = 8 << 20

// A Log is a file that moves to PATH.1 when it is full.
type Log struct {
	path string

	mu       sync.Mutex
	file     *os.File
	isStderr bool
}

// OpenLog appends to the file at path, for the life of the process.
func OpenLog(path string) (*Log, error) {
	l := &Log{path: path}
	return l, l.openLocked()
}

func (l *Log) openLocked() error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	l.file.Close() // At first it is nil, which only makes that fail.
	l.file = file
	if l.isStderr {
		return unix.Dup2(int(file.Fd()), syscall.Stderr)
	}
	return nil
}

func (l *Log) takeStderr() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isStderr = true
	return l.openLocked()
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(len(p)) > maxLogSize {
		if err := os.Rename(l.path, l.path+".1"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		if err := l.openLocked(); err != nil {
			return 0, err
		}
	}
	return l.file.Write(p)
}
