package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// settleTime is how long a file that has only just changed is watched before it is read.
const settleTime = 100 * time.Millisecond

// ErrChanged is the error of a Steady file.
var ErrChanged = errors.New("the file changed while it was being read")

// Steady reads f, which was opened as described by was, for as long as it stays so. It first gives
// whatever is still writing the file time to show itself.
func (w *FS) Steady(f *os.File, was fs.FileInfo) (io.ReadSeeker, error) {
	if time.Since(was.ModTime()) < settleTime {
		time.Sleep(settleTime)
	}
	steady := steadyFile{f, was, func() (fs.FileInfo, error) { return w.Stat(f.Name()) }}
	return steady, steady.check()
}

type steadyFile struct {
	io.ReadSeeker
	was  fs.FileInfo
	stat func() (fs.FileInfo, error)
}

func (f steadyFile) Read(p []byte) (int, error) {
	n, err := f.ReadSeeker.Read(p)
	if err := f.check(); err != nil {
		return 0, err
	}
	return n, err
}

func (f steadyFile) check() error {
	now, err := f.stat()
	if err != nil || inode(now) != inode(f.was) || now.Size() != f.was.Size() || !now.ModTime().Equal(f.was.ModTime()) {
		return ErrChanged
	}
	return nil
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
