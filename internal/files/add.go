package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxNamesakes is how many files Add will tell apart by number.
const maxNamesakes = 10_000

// Add makes a new file with the content that fill writes, and returns its path.
// If path is taken, a.tar.gz becomes a-1.tar.gz, and so on.
func (w *FS) Add(path string, fill func(io.Writer) error) (string, error) {
	path, err := w.reserve(path)
	if err != nil {
		return "", err
	}
	if err := w.Replace(path, fill); err != nil {
		_ = w.Remove(path)
		return "", err
	}
	return path, nil
}

// reserve creates an empty file, which nobody else who is choosing a name will take.
func (w *FS) reserve(path string) (string, error) {
	if err := w.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	for n := range maxNamesakes {
		candidate := numbered(path, n)
		f, err := w.OpenFile(candidate, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return candidate, f.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return "", fmt.Errorf("%d files have this name: %w", maxNamesakes, fs.ErrExist)
}

func numbered(path string, n int) string {
	if n == 0 {
		return path
	}
	dir, name := filepath.Split(path)
	stem := len(name)
	if dot := strings.IndexByte(name[min(1, stem):], '.'); dot >= 0 { // a leading dot starts no extension
		stem = dot + 1
	}
	return fmt.Sprintf("%s%s-%d%s", dir, name[:stem], n, name[stem:])
}
