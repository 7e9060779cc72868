// Package atomicfile replaces files so that a crash or a full disk leaves the old content whole.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces path with data, readable by its owner alone, and waits for the disk.
func Write(path string, data []byte) error {
	return replace(path, data, (*os.File).Sync)
}

// WriteUnsynced is Write without the wait, for files that are rewritten often and
// carry their own checksum: a power cut may leave the file empty.
func WriteUnsynced(path string, data []byte) error {
	return replace(path, data, func(*os.File) error { return nil })
}

func replace(path string, data []byte, flush func(*os.File) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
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
