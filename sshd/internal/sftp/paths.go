package sftp

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
)

func (s *server) stat(args pathArgs) (reply, error)  { return attrsReply(s.files.Stat(args.Path)) }
func (s *server) lstat(args pathArgs) (reply, error) { return attrsReply(s.files.Lstat(args.Path)) }

func (s *server) setstat(args attrArgs) error {
	return setAttrs(namedFile{s.files, args.Target}, args.Attrs)
}

// lsetstat is setstat that does not follow a symbolic link. A link has no size or mode to set.
func (s *server) lsetstat(args attrArgs) error {
	info, err := s.files.Lstat(args.Target)
	if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSymlink {
		return s.setstat(args)
	}
	return setAttrs(link{s.files, args.Target}, args.Attrs)
}

func (s *server) mkdir(args attrArgs) error {
	a, err := parseAttrs(args.Attrs)
	if err != nil {
		return err
	}
	return s.create(args.Target, a.permOr(0o777), func(perm fs.FileMode) error { return s.files.Mkdir(args.Target, perm) })
}

// create calls do, which may create name, under the options' umask. The process's own
// is every client's and cannot change, so what that takes away is put back afterwards.
func (s *server) create(name string, perm fs.FileMode, do func(fs.FileMode) error) error {
	if s.options.umask == nil {
		return do(perm)
	}
	perm &^= *s.options.umask
	_, before := s.files.Stat(name)
	if err := do(perm); err != nil {
		return err
	}
	if info, err := s.files.Stat(name); err == nil && before != nil {
		_ = s.files.Chmod(name, info.Mode()&^fs.ModePerm|perm) // not every file system has modes
	}
	return nil
}

// FS.Remove takes files and directories alike; each of these requests takes one kind.

func (s *server) remove(args pathArgs) error {
	if info, err := s.files.Lstat(args.Path); err == nil && info.IsDir() {
		return syscall.EISDIR
	}
	return s.audited(s.files.Remove(args.Path), "removed "+args.Path)
}

func (s *server) rmdir(args pathArgs) error {
	if info, err := s.files.Lstat(args.Path); err == nil && !info.IsDir() {
		return syscall.ENOTDIR
	}
	return s.audited(s.files.Remove(args.Path), "removed "+args.Path)
}

// rename, unlike posixRename, never replaces a file.
func (s *server) rename(args twoPathArgs) error {
	if _, err := s.files.Lstat(args.New); err == nil {
		return fs.ErrExist
	}
	return s.posixRename(args)
}

func (s *server) posixRename(args twoPathArgs) error {
	return s.audited(s.files.Rename(args.Old, args.New), "renamed "+args.Old+" to "+args.New)
}

func (s *server) audited(err error, event string) error {
	if err == nil {
		s.audit(event)
	}
	return err
}

// symlink takes the target first: OpenSSH swapped the draft's order, and clients followed it.
func (s *server) symlink(args twoPathArgs) error  { return s.files.Symlink(args.Old, args.New) }
func (s *server) hardlink(args twoPathArgs) error { return s.files.Link(args.Old, args.New) }

func (s *server) readlink(args pathArgs) (reply, error) {
	target, err := s.files.Readlink(args.Path)
	return pathReply(target), err
}

// realpath lets the last element be missing, as scp -r needs for a directory it is about to make.
func (s *server) realpath(args pathArgs) (reply, error) {
	resolved, err := s.files.RealPath(cmp.Or(args.Path, "."))
	if errors.Is(err, fs.ErrNotExist) {
		dir, name := path.Split(strings.TrimRight(args.Path, "/"))
		resolved, err = s.files.RealPath(cmp.Or(dir, "."))
		resolved = path.Join(resolved, name)
	}
	return pathReply(resolved), err
}
