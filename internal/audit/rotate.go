package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// A rotatingFile moves to path.1 when it is full, path.1 to path.2, and so on up to keep.
type rotatingFile struct {
	path string
	keep int
	file *os.File // nil until it is needed, and after a failure to open it
	size int64
}

func (r *rotatingFile) open() error {
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	r.file = file
	return r.measure()
}

func (r *rotatingFile) measure() error {
	info, err := r.file.Stat()
	if err == nil {
		r.size = info.Size()
	}
	return err
}

// append writes all of lines or none.
func (r *rotatingFile) append(lines []byte) error {
	if err := r.makeRoom(int64(len(lines))); err != nil {
		return err
	}
	if _, err := r.file.Write(lines); err != nil {
		// Half a line would spoil the next one too.
		return errors.Join(err, r.file.Truncate(r.size))
	}
	r.size += int64(len(lines))
	return nil
}

func (r *rotatingFile) makeRoom(n int64) error {
	// Measured each time, since whoever frees a full disk may well empty this file.
	prepare := r.measure
	if r.file == nil {
		prepare = r.open
	}
	if err := prepare(); err != nil || r.size+n <= maxFileSize {
		return err
	}
	if err := r.close(); err != nil {
		return err
	}
	for i := r.keep; i > 0; i-- {
		if err := os.Rename(r.generation(i-1), r.generation(i)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.open()
}

func (r *rotatingFile) generation(i int) string {
	if i == 0 {
		return r.path
	}
	return fmt.Sprintf("%s.%d", r.path, i)
}

func (r *rotatingFile) close() error {
	if r.file == nil {
		return nil
	}
	file := r.file
	r.file = nil
	return file.Close()
}
