// Package atomicfile replaces files so that a crash or a full disk leaves the old content whole.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/panemux/panemux/internal/sys/threads"
)

var writers = make(threads.Quota, 8)

// Write replaces path with data, readable by its owner alone, and waits for the disk.
func Write(path string, data []byte) error {
	err := replace(path, data, (*os.File).Sync)
	if err == nil {
		syncDirectory(path)
	}
	return err
}

// syncDirectory makes a rename to path outlast a power cut. It has happened either way, so a failure is not reported.
func syncDirectory(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}

// WriteUnsynced is Write without the wait, for files that are rewritten often and
// carry their own checksum: a power cut may leave the file empty.
func WriteUnsynced(path string, data []byte) error {
	return replace(path, data, func(*os.File) error { return nil })
}

func replace(path string, data []byte, flush func(*os.File) error) error {
	defer writers.Take()()
	f, err := os.CreateTemp(filepath.Dir(path), draftPrefix(filepath.Base(path))+"*")
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = flush(f)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

func draftPrefix(name string) string { return "." + name + "." }

// Sweep removes what crashes have left of writes to the named files in dir. None may be under way.
func Sweep(dir string, names ...string) {
	entries, _ := os.ReadDir(dir) // There will be another chance.
	for _, entry := range entries {
		rest := strings.TrimRight(entry.Name(), "0123456789")
		for _, name := range names {
			if rest == draftPrefix(name) || rest == draftPrefix(sparePath(name)) {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
