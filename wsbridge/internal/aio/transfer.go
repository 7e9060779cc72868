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
	"strconv"
	"strings"

	"github.com/panemux/panemux/internal/files"
)

const maxField = 8 << 10

// upload is a form that has arrived whole.
type upload struct {
	spool    *os.File // nameless, so that even a crash leaves nothing behind
	size     int64
	filename string

	path, escapedPath, overwrite string
}

// Upload stores the file of a multipart form. The form may name the destination
// after the file, so the file is spooled first.
func (a *API) Upload(c *Call) error {
	disk, _, err := a.service.Files(c.Caller)
	if err != nil {
		return err
	}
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
	if up.path, err = exactPath(up.path, up.escapedPath); err != nil {
		return err
	}
	overwrite, err := strconv.ParseBool(cmp.Or(up.overwrite, "true"))
	if err != nil {
		return invalidValue("body", "overwrite", "Input should be 'true' or 'false'")
	}
	fill := func(w io.Writer) error {
		_, err := io.Copy(w, files.FromStart(c.context(), up.spool))
		return err
	}
	return a.onFile(c, "upload", up.destination(disk), false, func(disk *files.FS, path string) (err error) {
		if overwrite {
			err = disk.Replace(path, fill)
		} else {
			path, err = disk.Add(path, fill)
		}
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"file_path": path, "file_size": up.size, "success": true})
	})
}

func (up *upload) receive(form *multipart.Reader) error {
	received := false
	fields := map[string]*string{"path": &up.path, "escaped_path": &up.escapedPath, "overwrite": &up.overwrite}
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
		case fields[part.FormName()] != nil:
			var value []byte
			value, err = io.ReadAll(io.LimitReader(part, maxField+1))
			if *fields[part.FormName()] = string(value); len(value) > maxField {
				return invalidValue("body", part.FormName(), "The "+part.FormName()+" is too long")
			}
		}
		if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
			return newFileError("upload", cmp.Or(up.path, up.filename), err)
		} else if err != nil {
			return &statusError{http.StatusBadRequest, "the form is malformed or cut short: " + err.Error()}
		}
	}
}

// destination is the form's path or, if that is absent or a directory, the file's own name there.
func (up *upload) destination(disk *files.FS) string {
	info, err := disk.Stat(up.path)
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
	err := a.onFile(c, "download", query.Get("path"), false, func(disk *files.FS, path string) error {
		f, info, err := disk.OpenRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer f.Close()
		var content io.ReadSeeker = f
		if policy == "abort" {
			if content, err = disk.Steady(f, info); err != nil {
				return err
			}
		}
		c.sendFile(filepath.Base(path), info, content)
		return nil
	})
	failure, ok := errors.AsType[*fileError](err)
	switch {
	case !ok:
		return err
	case errors.Is(failure.cause, files.ErrChanged):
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
