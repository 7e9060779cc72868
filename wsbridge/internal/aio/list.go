package aio

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/files"
)

// FindFiles answers with the paths under a directory that match a glob.
func (a *API) FindFiles(c *Call) error {
	var req struct {
		Path string `json:"path"`
		Glob string `json:"glob"`
	}
	if err := c.decode(maxFileBody, &req, "path", "glob"); err != nil {
		return err
	}
	glob, err := files.CompileGlob(req.Glob)
	if err != nil {
		return invalidValue("body", "glob", err.Error())
	}
	return a.onFile(c, "find", req.Path, false, func(disk *files.FS, root string) error {
		found, err := disk.Find(c.context(), root, glob)
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"path": root, "files": found})
	})
}

type listRequest struct {
	Path               string   `json:"path"`
	EscapedPath        string   `json:"escaped_path"`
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
	EscapedPath string    `json:"escaped_path,omitempty"`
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
	path, err := exactPath(req.Path, req.EscapedPath)
	if err != nil {
		return err
	}
	return a.onFile(c, "list", path, false, func(disk *files.FS, root string) error {
		entries, err := disk.List(c.context(), root, req.MaxDepth, req.wants)
		if err != nil {
			return err
		}
		listed, directories := make([]listedFile, len(entries)), 0
		for i, entry := range entries {
			if listed[i] = req.describe(entry); entry.IsDir() {
				directories++
			}
		}
		slices.SortFunc(listed, func(a, b listedFile) int { return cmp.Or(order(a, b), cmp.Compare(a.Path, b.Path)) })
		if req.SortDescending {
			slices.Reverse(listed)
		}
		return c.reply(map[string]any{
			"path": root, "files": listed,
			"total_count": len(listed), "directory_count": directories, "file_count": len(listed) - directories,
		})
	})
}

func (req listRequest) wants(info fs.FileInfo) bool {
	if !req.ShowHidden && strings.HasPrefix(info.Name(), ".") {
		return false
	}
	return info.IsDir() || len(req.FileTypes) == 0 || slices.ContainsFunc(req.FileTypes, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(info.Name()), "."+strings.ToLower(strings.TrimPrefix(extension, ".")))
	})
}

func (req listRequest) describe(info files.Entry) listedFile {
	// Microseconds are the most that Python's fromisoformat takes.
	f := listedFile{Name: info.Name(), Path: info.Path, IsDirectory: info.IsDir(), Modified: info.ModTime().Truncate(time.Microsecond)}
	f.EscapedPath = escapedPath(info.Path)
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
