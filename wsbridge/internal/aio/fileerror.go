package aio

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding"

	"github.com/panemux/panemux/internal/files"
)

var (
	errNoPath   = errors.New("the path is empty")
	errSudo     = errors.New("sudo is not supported: files are reached as the server's own user")
	errEncoding = errors.New("the content does not match its encoding")
)

// fileError is the data of a failed file operation.
type fileError struct {
	Path      string `json:"path"`
	Operation string `json:"operation"`
	Message   string `json:"message"`
	Type      string `json:"error_type"`
	Retryable bool   `json:"retryable"`
	Errno     int    `json:"errno,omitempty"`
	ErrnoName string `json:"errno_name,omitempty"`

	cause error
}

func (e *fileError) Error() string { return e.Message }

// errorTypes gives AIO Sandbox's name for each kind of failure; any other is an io_error.
var errorTypes = []struct {
	name   string
	causes []error
}{
	{"not_found", []error{fs.ErrNotExist}},
	{"permission_denied", []error{fs.ErrPermission, errSudo}},
	{"invalid_target", []error{files.ErrNotRegular, syscall.EISDIR, syscall.ENOTDIR, syscall.ENXIO}},
	{"already_exists", []error{fs.ErrExist}},
	{"invalid_path", []error{errNoPath, syscall.EINVAL, syscall.ENAMETOOLONG, syscall.ELOOP}},
	{"read_only_filesystem", []error{syscall.EROFS}},
	{"no_space_left", []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}},
	{"decode_error", []error{encoding.ErrInvalidUTF8, errEncoding}},
}

func errorType(err error) string {
	for _, kind := range errorTypes {
		for _, cause := range kind.causes {
			if errors.Is(err, cause) {
				return kind.name
			}
		}
	}
	return "io_error"
}

func newFileError(operation, path string, err error) *fileError {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path may be a temporary file's
	}
	e := &fileError{Path: path, Operation: operation, Type: errorType(err), cause: err}
	e.Message = fmt.Sprintf("cannot %s %s: %v", operation, path, err)
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		e.Errno, e.ErrnoName, e.Retryable = int(errno), unix.ErrnoName(errno), errno.Temporary()
	}
	return e
}

// onFile does an operation on the file that a request names, and audits it.
func (a *API) onFile(c *Call, operation, name string, sudo bool, do func(disk *files.FS, path string) error) error {
	disk, record, err := a.service.Files(c.Caller)
	switch {
	case err != nil:
		return err
	case name == "":
		return newFileError(operation, name, errNoPath)
	case sudo:
		return newFileError(operation, name, errSudo)
	}
	path := disk.Abs(name)
	record(operation + " " + path)
	if err := do(disk, path); err != nil {
		return newFileError(operation, path, err)
	}
	return nil
}

// fileRequest is the part that the requests on one file share.
type fileRequest struct {
	File string `json:"file"`
	Sudo bool   `json:"sudo"`
}
