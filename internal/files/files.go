// Package files is the file system that clients reach through SFTP and the file routes:
// either the host's, or one directory less the secrets that lie in it.
//
// The methods behave as their namesakes in package os. A name is absolute or relative to Home.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// FS is a view of the host's files. It is safe for concurrent use.
type FS struct {
	home   string
	jail   *jail  // nil when the whole host is in reach
	ledger string // where drafts are noted; empty if they are not
}

// Host returns the host's files, with relative names starting at home.
func Host(home string) *FS {
	return &FS{home: home}
}

// Confine returns the files under dir, less the secrets and all beneath them.
// Every path must be absolute and free of symbolic links.
// What is out of reach is refused with an error that matches [fs.ErrPermission].
func Confine(dir string, secrets []string) *FS {
	return &FS{home: dir, jail: &jail{dir: dir, secrets: secrets}}
}

// From returns the same files, with relative names starting at dir.
func (w *FS) From(dir string) *FS { return &FS{home: w.Abs(dir), jail: w.jail, ledger: w.ledger} }

// Home is the directory that relative names start from.
func (w *FS) Home() string { return w.home }

// Confined reports whether only the files under Home are in reach.
func (w *FS) Confined() bool { return w.jail != nil }

// Abs returns name as a clean absolute path, without looking at the disk.
func (w *FS) Abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(w.home, name)
}

// RealPath returns the absolute path of an existing file, with symbolic links resolved.
func (w *FS) RealPath(name string) (resolved string, err error) {
	err = w.with("realpath", name, target, func(path string) error {
		resolved, err = filepath.EvalSymlinks(path)
		return err
	})
	return resolved, err
}

// OpenFile opens a file or a directory. The file's Name is its absolute path.
func (w *FS) OpenFile(name string, flag int, perm fs.FileMode) (f *os.File, err error) {
	if w.jail == nil {
		return os.OpenFile(w.Abs(name), flag, perm)
	}
	open := func(path string) error {
		fd, err := syscall.Open(path, flag|syscall.O_CLOEXEC, uint32(perm.Perm()))
		if err == nil {
			f = os.NewFile(uintptr(fd), w.Abs(name))
		}
		return err
	}
	if flag&(os.O_EXCL|syscall.O_NOFOLLOW) == 0 {
		err = w.with("open", name, target, open)
		if flag&os.O_CREATE == 0 || !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
	}
	flag |= syscall.O_NOFOLLOW
	err = w.with("open", name, entry, open)
	return f, err
}

// Stat describes a file, following symbolic links.
func (w *FS) Stat(name string) (fs.FileInfo, error) {
	return w.describe("stat", name, target, os.Stat)
}

// Lstat describes a file or a symbolic link.
func (w *FS) Lstat(name string) (fs.FileInfo, error) {
	return w.describe("lstat", name, entry, os.Lstat)
}

// Mkdir makes one directory.
func (w *FS) Mkdir(name string, perm fs.FileMode) error {
	return w.with("mkdir", name, entry, func(path string) error { return os.Mkdir(path, perm) })
}

// MkdirAll makes a directory and its missing parents.
func (w *FS) MkdirAll(name string, perm fs.FileMode) error {
	name = w.Abs(name)
	err := w.Mkdir(name, perm)
	if errors.Is(err, fs.ErrNotExist) && name != w.home {
		if err = w.MkdirAll(filepath.Dir(name), perm); err == nil {
			err = w.Mkdir(name, perm)
		}
	}
	if info, statErr := w.Stat(name); statErr == nil && info.IsDir() {
		return nil
	}
	return err
}

// Remove deletes a file, a symbolic link or an empty directory.
func (w *FS) Remove(name string) error {
	return w.with("remove", name, replace, os.Remove)
}

// Rename moves oldName to newName, replacing any file there.
func (w *FS) Rename(oldName, newName string) error {
	return w.withBoth("rename", oldName, newName, os.Rename)
}

// Link makes newName a hard link to oldName.
func (w *FS) Link(oldName, newName string) error {
	return w.withBoth("link", oldName, newName, os.Link)
}

// Symlink makes name a symbolic link to dest, which is stored as it is given.
func (w *FS) Symlink(dest, name string) error {
	return w.with("symlink", name, replace, func(path string) error { return os.Symlink(dest, path) })
}

// Readlink returns what a symbolic link holds.
func (w *FS) Readlink(name string) (dest string, err error) {
	err = w.with("readlink", name, entry, func(path string) error {
		dest, err = os.Readlink(path)
		return err
	})
	return dest, err
}

// Chmod sets a file's mode.
func (w *FS) Chmod(name string, mode fs.FileMode) error {
	return w.with("chmod", name, target, func(path string) error { return os.Chmod(path, mode) })
}

// Chown sets a file's owner and group.
func (w *FS) Chown(name string, uid, gid int) error {
	return w.with("chown", name, target, func(path string) error { return os.Chown(path, uid, gid) })
}

// Chtimes sets a file's access and modification times.
func (w *FS) Chtimes(name string, atime, mtime time.Time) error {
	return w.with("chtimes", name, target, func(path string) error { return os.Chtimes(path, atime, mtime) })
}

// Lchown is Chown for a symbolic link itself.
func (w *FS) Lchown(name string, uid, gid int) error {
	return w.with("lchown", name, entry, func(path string) error { return os.Lchown(path, uid, gid) })
}

// Lchtimes is Chtimes for a symbolic link itself.
func (w *FS) Lchtimes(name string, atime, mtime time.Time) error {
	times := []unix.Timeval{unix.NsecToTimeval(atime.UnixNano()), unix.NsecToTimeval(mtime.UnixNano())}
	return w.with("lchtimes", name, entry, func(path string) error { return unix.Lutimes(path, times) })
}

// with calls do with a path that leads to name, and reports a failure under the client's name for the file.
func (w *FS) with(op, name string, how access, do func(path string) error) error {
	name = w.Abs(name)
	if w.jail == nil {
		return do(name)
	}
	err := w.jail.with(name, how, do)
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

func (w *FS) withBoth(op, oldName, newName string, do func(oldPath, newPath string) error) error {
	return w.with(op, oldName, replace, func(oldPath string) error {
		return w.with(op, newName, replace, func(newPath string) error { return do(oldPath, newPath) })
	})
}

func (w *FS) describe(op, name string, how access, stat func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	var info fs.FileInfo
	err := w.with(op, name, how, func(path string) (err error) {
		info, err = stat(path)
		return err
	})
	if err != nil || w.jail == nil {
		return info, err
	}
	return namedInfo{info, filepath.Base(w.Abs(name))}, nil
}

// namedInfo restores the name of a file that was reached through its descriptor.
type namedInfo struct {
	fs.FileInfo
	name string
}

func (i namedInfo) Name() string { return i.name }
