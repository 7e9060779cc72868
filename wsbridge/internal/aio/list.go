package aio

import (
	"cmp"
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
	"time"

	"mvdan.cc/sh/v3/pattern"
)

const maxListed = 200_000

var errTooManyFiles = fmt.Errorf("over %d files match; ask for less", maxListed)

// A visitor is called for each entry of a walk, with its path. It reports
// whether to enter the entry, should that be a directory.
type visitor func(path string, entry fs.DirEntry) (enter bool, err error)

// walk visits what lies in dir, to the given depth. It follows no symbolic link
// below dir, and passes over the subdirectories that it cannot read.
func (a *API) walk(ctx context.Context, dir string, depth int, visit visitor) error {
	entries, err := a.readDir(dir)
	if err != nil {
		return err
	}
	return a.walkEntries(ctx, dir, entries, depth, visit)
}

func (a *API) walkEntries(ctx context.Context, dir string, entries []fs.DirEntry, depth int, visit visitor) error {
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		enter, err := visit(path, entry)
		if err == nil && enter && entry.IsDir() && depth > 1 {
			inside, _ := a.readDir(path)
			err = a.walkEntries(ctx, path, inside, depth-1, visit)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (a *API) readDir(path string) ([]fs.DirEntry, error) {
	dir, err := a.files.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// FindFiles answers with the paths under a directory that match a glob. One
// without a slash is matched against names, at any depth.
func (a *API) FindFiles(c *Call) error {
	var req struct {
		Path string `json:"path"`
		Glob string `json:"glob"`
	}
	if err := c.decode(maxFileBody, &req, "path", "glob"); err != nil {
		return err
	}
	glob, depth := strings.TrimPrefix(req.Glob, "./"), math.MaxInt
	if !strings.Contains(req.Glob, "/") {
		glob = "**/" + glob
	} else if !strings.Contains(glob, "**") {
		depth = strings.Count(glob, "/") + 1
	}
	matcher, err := compileGlob(glob)
	if err != nil {
		return invalidValue("body", "glob", err.Error())
	}
	return a.onFile(c, "find", req.Path, false, func(root string) error {
		found := []string{}
		err := a.walk(c.context(), root, depth, func(path string, _ fs.DirEntry) (bool, error) {
			if matcher.MatchString(strings.TrimPrefix(path[len(root):], "/")) {
				found = append(found, path)
			}
			if len(found) > maxListed {
				return false, errTooManyFiles
			}
			return true, nil
		})
		if err != nil {
			return err
		}
		slices.Sort(found)
		return c.reply(map[string]any{"path": root, "files": found})
	})
}

func compileGlob(glob string) (*regexp.Regexp, error) {
	expression, err := pattern.Regexp(glob, pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(expression)
}

type listRequest struct {
	Path               string   `json:"path"`
	Recursive          bool     `json:"recursive"`
	ShowHidden         bool     `json:"show_hidden"`
	FileTypes          []string `json:"file_types"`
	MaxDepth           int      `json:"max_depth"`
	IncludeSize        bool     `json:"include_size"`
	IncludePermissions bool     `json:"include_permissions"`
	SortBy             string   `json:"sort_by"`
	SortDescending     bool     `json:"sort_desc"`
}

type listedFile struct {
	Name        string    `json:"name"`
	Path        string    `json:"path"`
	IsDirectory bool      `json:"is_directory"`
	Size        *int64    `json:"size,omitempty"`
	Modified    time.Time `json:"modified_time"`
	Permissions string    `json:"permissions,omitempty"`
	Extension   string    `json:"extension,omitempty"`

	size int64 // known even where Size is left out
}

var fileOrders = map[string]func(a, b listedFile) int{
	"name":     func(a, b listedFile) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) },
	"size":     func(a, b listedFile) int { return cmp.Compare(a.size, b.size) },
	"modified": func(a, b listedFile) int { return a.Modified.Compare(b.Modified) },
	"type":     func(a, b listedFile) int { return cmp.Compare(a.kind(), b.kind()) },
}

// kind sorts directories first, then files by extension.
func (f listedFile) kind() string {
	if f.IsDirectory {
		return ""
	}
	return "file" + f.Extension
}

// ListFiles answers with what a directory holds.
func (a *API) ListFiles(c *Call) error {
	req := listRequest{ShowHidden: true, MaxDepth: math.MaxInt, IncludeSize: true, SortBy: "name"}
	if err := c.decode(maxFileBody, &req, "path"); err != nil {
		return err
	}
	order, ok := fileOrders[req.SortBy]
	if !ok {
		return invalidValue("body", "sort_by", "Input should be 'name', 'size', 'modified' or 'type'")
	}
	if !req.Recursive {
		req.MaxDepth = 1
	}
	return a.onFile(c, "list", req.Path, false, func(root string) error {
		files, directories, err := a.list(c.context(), root, req)
		if err != nil {
			return err
		}
		slices.SortFunc(files, func(a, b listedFile) int { return cmp.Or(order(a, b), cmp.Compare(a.Path, b.Path)) })
		if req.SortDescending {
			slices.Reverse(files)
		}
		return c.reply(map[string]any{
			"path": root, "files": files,
			"total_count": len(files), "directory_count": directories, "file_count": len(files) - directories,
		})
	})
}

func (a *API) list(ctx context.Context, root string, req listRequest) (files []listedFile, directories int, err error) {
	files = []listedFile{}
	err = a.walk(ctx, root, req.MaxDepth, func(path string, entry fs.DirEntry) (bool, error) {
		if !req.ShowHidden && strings.HasPrefix(entry.Name(), ".") {
			return false, nil
		}
		info, err := a.files.Stat(path)
		if err != nil {
			info, err = a.files.Lstat(path) // a link that leads nowhere
		}
		if err != nil || !req.wants(info) {
			return false, nil // gone, or out of reach
		}
		if info.IsDir() {
			directories++
		}
		if files = append(files, req.describe(path, info)); len(files) > maxListed {
			return false, errTooManyFiles
		}
		return true, nil
	})
	return files, directories, err
}

func (req listRequest) wants(info fs.FileInfo) bool {
	return info.IsDir() || len(req.FileTypes) == 0 || slices.ContainsFunc(req.FileTypes, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(info.Name()), "."+strings.ToLower(strings.TrimPrefix(extension, ".")))
	})
}

func (req listRequest) describe(path string, info fs.FileInfo) listedFile {
	// Microseconds are the most that Python's fromisoformat takes.
	f := listedFile{Name: info.Name(), Path: path, IsDirectory: info.IsDir(), Modified: info.ModTime().Truncate(time.Microsecond)}
	if !info.IsDir() {
		f.size, f.Extension = info.Size(), filepath.Ext(strings.TrimLeft(info.Name(), "."))
		if req.IncludeSize {
			f.Size = new(info.Size())
		}
	}
	if req.IncludePermissions {
		f.Permissions = fmt.Sprintf("%03o", info.Mode().Perm())
	}
	return f
}
