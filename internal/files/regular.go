package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const maxSymlinks = 40 // as in Linux

// ErrNotRegular is the error for a device or a pipe, which may block or never end.
var ErrNotRegular = errors.New("not a regular file")

// OpenRegular opens a regular file, and describes it.
func (w *FS) OpenRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	f, err := w.OpenFile(path, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o666)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = syscall.EISDIR
	case !info.Mode().IsRegular():
		err = ErrNotRegular
	default:
		return f, info, nil
	}
	_ = f.Close()
	return nil, nil, err
}

// Replace gives path the content that fill writes, or else leaves it as it was.
// As with a plain write, a symbolic link is followed, a read-only file is refused,
// and the file keeps its mode and, if we may set it, its owner.
func (w *FS) Replace(path string, fill func(io.Writer) error) error {
	path, err := w.destination(path)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	old, info, err := w.OpenRegular(path, os.O_WRONLY)
	if err == nil {
		_ = old.Close()
		mode = 0o600 // until it has the old file's
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	name, done := w.newDraft(filepath.Dir(path))
	defer done()
	draft, err := w.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(fillDraft(draft, info, fill), draft.Close()); err == nil {
		err = w.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = w.Remove(draft.Name())
	}
	return err
}

func fillDraft(draft *os.File, old fs.FileInfo, fill func(io.Writer) error) error {
	if err := fill(draft); err != nil {
		return err
	}
	if old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		if draft.Chown(int(owner.Uid), int(owner.Gid)) != nil { // only root may give a file away
			_ = draft.Chown(-1, int(owner.Gid))
		}
		if err := draft.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	return draft.Sync()
}

// destination makes path's directory, and follows path to a name that is no
// symbolic link. The file itself need not exist.
func (w *FS) destination(path string) (string, error) {
	if err := w.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	for range maxSymlinks {
		dir, err := w.RealPath(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, filepath.Base(path))
		link, err := w.Readlink(path)
		if err != nil {
			return path, nil // no link; opening it will tell of any other trouble
		}
		if path = link; !filepath.IsAbs(link) {
			path = filepath.Join(dir, link)
		}
	}
	return "", syscall.ELOOP
}

// Append adds all of data to the file, or none of it.
func (w *FS) Append(path string, data []byte) error {
	path, err := w.destination(path)
	if err != nil {
		return err
	}
	f, _, err := w.OpenRegular(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	n, err := f.Write(data)
	if err != nil && n > 0 {
		if end, seekErr := f.Seek(0, io.SeekCurrent); seekErr == nil {
			_ = f.Truncate(end - int64(n))
		}
	}
	return errors.Join(err, f.Close())
}
