package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

func anywhere(string) bool { return true }

// findProgram is exec.LookPath for another process's directory and PATH.
// It takes only the files that visible accepts.
func findProgram(name, dir, searchPath string, visible func(path string) bool) (string, error) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(name, "/") {
		path := absolute(name)
		if _, err := exec.LookPath(path); err != nil {
			return "", fmt.Errorf("cannot run %q: %w", name, cause(err))
		}
		if !visible(path) {
			return "", fmt.Errorf("cannot run %q: the sandbox sees only the system and its working directory", name)
		}
		return path, nil
	}
	for _, entry := range filepath.SplitList(searchPath) {
		path := absolute(filepath.Join(entry, name))
		if _, err := exec.LookPath(path); err == nil && visible(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot run %q: %w", name, exec.ErrNotFound)
}

// realDirectory checks that dir can be entered, and returns its absolute path without symbolic links.
func realDirectory(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		err = unix.Access(resolved+"/.", unix.X_OK)
	}
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the directory %q: %w", dir, cause(err))
	}
	return resolved, nil
}

// cause strips the operation and path that the standard library wraps around an error.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
