package files

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/pattern"
)

const maxListed = 200_000

var errTooManyFiles = fmt.Errorf("over %d files match; ask for less", maxListed)

// A visitor is called for each entry of a walk, with its path. It reports
// whether to enter the entry, should that be a directory.
type visitor func(path string, entry fs.DirEntry) (enter bool, err error)

// walk visits what lies in dir, to the given depth. It follows no symbolic link
// below dir, and passes over the subdirectories that it cannot read.
func (w *FS) walk(ctx context.Context, dir string, depth int, visit visitor) error {
	entries, err := w.readDir(dir)
	if err != nil {
		return err
	}
	return w.walkEntries(ctx, dir, entries, depth, visit)
}

func (w *FS) walkEntries(ctx context.Context, dir string, entries []fs.DirEntry, depth int, visit visitor) error {
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		enter, err := visit(path, entry)
		if err == nil && enter && entry.IsDir() && depth > 1 {
			inside, _ := w.readDir(path)
			err = w.walkEntries(ctx, path, inside, depth-1, visit)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (w *FS) readDir(path string) ([]fs.DirEntry, error) {
	dir, err := w.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// A Glob picks paths under a directory.
type Glob struct {
	matcher *regexp.Regexp
	depth   int
}

// CompileGlob reads a shell's pattern. One without a slash is matched against names, at any depth.
func CompileGlob(text string) (Glob, error) {
	glob, depth := strings.TrimPrefix(text, "./"), math.MaxInt
	if !strings.Contains(text, "/") {
		glob = "**/" + glob
	} else if !strings.Contains(glob, "**") {
		depth = strings.Count(glob, "/") + 1
	}
	expression, err := pattern.Regexp(glob, pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot)
	if err != nil {
		return Glob{}, err
	}
	matcher, err := regexp.Compile(expression)
	return Glob{matcher, depth}, err
}

// Find returns the paths under root that match glob, in order.
func (w *FS) Find(ctx context.Context, root string, glob Glob) ([]string, error) {
	found := []string{}
	err := w.walk(ctx, root, glob.depth, func(path string, _ fs.DirEntry) (bool, error) {
		if glob.matcher.MatchString(strings.TrimPrefix(path[len(root):], "/")) {
			found = append(found, path)
		}
		if len(found) > maxListed {
			return false, errTooManyFiles
		}
		return true, nil
	})
	slices.Sort(found)
	return found, err
}

// An Entry is a listed file. A symbolic link is described by what it leads to, if anything.
type Entry struct {
	Path string
	fs.FileInfo
}

// List returns what lies under root, to the given depth. It enters only the directories that wanted takes.
func (w *FS) List(ctx context.Context, root string, depth int, wanted func(fs.FileInfo) bool) (entries []Entry, err error) {
	err = w.walk(ctx, root, depth, func(path string, _ fs.DirEntry) (bool, error) {
		info, err := w.Stat(path)
		if err != nil {
			info, err = w.Lstat(path)
		}
		if err != nil || !wanted(info) {
			return false, nil // gone, or out of reach
		}
		if entries = append(entries, Entry{path, info}); len(entries) > maxListed {
			return false, errTooManyFiles
		}
		return true, nil
	})
	return entries, err
}
