package aio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	maxPathField = 8 << 10

	// settleTime is how long a download that must not change watches a fresh file before it begins.
	settleTime = 100 * time.Millisecond
)

// upload is a form that has arrived whole.
type upload struct {
	spool    *os.File // nameless, so that even a crash leaves nothing behind
	size     int64
	filename string
	path     string
}

// Upload stores the file of a multipart form. The form may name the destination
// after the file, so the file is spooled first.
func (a *API) Upload(c *Call) error {
	form, err := c.Request.MultipartReader()
	if err != nil {
		return &invalidError{[]string{"body"}, "The body should be multipart/form-data", "value_error"}
	}
	var up upload
	if up.spool, err = os.CreateTemp(a.spoolDir, "upload"); err != nil {
		return newFileError("upload", "", err)
	}
	defer up.spool.Close()
	_ = os.Remove(up.spool.Name())
	if err := up.receive(form); err != nil {
		return err
	}
	return a.onFile(c, "upload", a.uploadPath(up), false, func(path string) error {
		err := a.replaceFile(path, func(w io.Writer) error {
			_, err := io.Copy(w, untilDone{c.context(), io.NewSectionReader(up.spool, 0, up.size)})
			return err
		})
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"file_path": path, "file_size": up.size, "success": true})
	})
}

func (up *upload) receive(form *multipart.Reader) error {
	received := false
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF && received: //nolint:errorlint // a form that is cut short gives a wrapped io.EOF
			return nil
		case err == io.EOF: //nolint:errorlint // likewise
			return missing("body", "file")
		case err != nil:
		case part.FormName() == "file" && received:
			return invalidValue("body", "file", "Send one file in each request")
		case part.FormName() == "file":
			received, up.filename = true, part.FileName()
			up.size, err = io.Copy(up.spool, part)
		case part.FormName() == "path":
			var path []byte
			path, err = io.ReadAll(io.LimitReader(part, maxPathField+1))
			if up.path = string(path); len(path) > maxPathField {
				return invalidValue("body", "path", "The path is too long")
			}
		}
		if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
			return newFileError("upload", cmp.Or(up.path, up.filename), err)
		} else if err != nil {
			return &statusError{http.StatusBadRequest, "the form is malformed or cut short: " + err.Error()}
		}
	}
}

// uploadPath is the form's path or, if that is absent or a directory, the file's own name there.
func (a *API) uploadPath(up upload) string {
	info, err := a.files.Stat(up.path)
	if strings.HasSuffix(up.path, "/") || (err == nil && info.IsDir()) {
		if up.filename == "" || !filepath.IsLocal(up.filename) {
			return ""
		}
		return filepath.Join(up.path, up.filename)
	}
	return up.path
}

// Download sends a file's bytes. Its failures are HTTP errors, so that none is saved as the file.
func (a *API) Download(c *Call) error {
	query := c.Request.URL.Query()
	policy := cmp.Or(query.Get("change_policy"), "ignore")
	if !query.Has("path") {
		return missing("query", "path")
	}
	if policy != "ignore" && policy != "abort" {
		return invalidValue("query", "change_policy", "Input should be 'ignore' or 'abort'")
	}
	changed := false
	err := a.onFile(c, "download", query.Get("path"), false, func(path string) error {
		f, info, err := a.openRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer f.Close()
		var content io.ReadSeeker = f
		if policy == "abort" {
			steady := steadyFile{f, info, func() (fs.FileInfo, error) { return a.files.Stat(path) }}
			if err := steady.settle(); err != nil {
				changed = true
				return err
			}
			content = steady
		}
		c.sendFile(filepath.Base(path), info, content)
		return nil
	})
	failure, ok := errors.AsType[*fileError](err)
	switch {
	case !ok:
		return err
	case changed:
		return &statusError{http.StatusConflict, failure.Message}
	default:
		return &statusError{cmp.Or(downloadStatus[failure.Type], http.StatusInternalServerError), failure.Message}
	}
}

var downloadStatus = map[string]int{
	"not_found":         http.StatusNotFound,
	"permission_denied": http.StatusForbidden,
	"invalid_target":    http.StatusBadRequest,
	"invalid_path":      http.StatusBadRequest,
}

func (c *Call) sendFile(name string, info fs.FileInfo, content io.ReadSeeker) {
	h := c.Writer.Header()
	h.Set("Content-Type", "application/octet-stream")
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if info.Size() == 0 { // as the files of /proc claim
		if _, err := io.Copy(c.Writer, content); err != nil {
			panic(http.ErrAbortHandler)
		}
		return
	}
	h.Set("ETag", fmt.Sprintf(`"%x-%x"`, info.ModTime().UnixNano(), info.Size()))
	// A failed read leaves the body short of its Content-Length, which clients report.
	http.ServeContent(c.Writer, c.Request, name, info.ModTime(), content)
}

var errChanged = errors.New("the file changed while it was being read")

// steadyFile reads a file for as long as it stays as it was.
type steadyFile struct {
	io.ReadSeeker
	was  fs.FileInfo
	stat func() (fs.FileInfo, error)
}

// settle gives whatever is still writing the file time to show itself, while a status can yet be sent.
func (f steadyFile) settle() error {
	if time.Since(f.was.ModTime()) < settleTime {
		time.Sleep(settleTime)
	}
	return f.check()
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
		return errChanged
	}
	return nil
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
