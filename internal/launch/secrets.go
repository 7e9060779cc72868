package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/panemux/panemux/internal/files"
)

// maxLinks is how many symbolic links the path to a secret may pass, as in the kernel.
const maxLinks = 40

// secrets returns the real paths that a sandbox which can write to shared must neither read nor change.
// This executable is one of them, since the host will run it again.
func (l *Launcher) secrets(shared string) ([]string, error) {
	sshDir := filepath.Join(l.account.home, ".ssh")
	dirs := []string{l.config.StateDir, sshDir}
	var paths []string
	for _, name := range slices.Concat(dirs, linksIn(sshDir), []string{l.self}, l.config.Hidden) {
		if name == "" {
			continue
		}
		path, err := locateSecret(name, shared, paths)
		if err == nil && shared != "" && files.Contains(shared, path) && !under(paths, path) {
			err = reserve(path, slices.Contains(dirs, name))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot hide %s from the sandbox: %w", name, err)
		}
		paths = append(paths, path)
	}
	if agent, err := filepath.EvalSymlinks(os.Getenv("SSH_AUTH_SOCK")); err == nil && filepath.IsAbs(agent) {
		paths = append(paths, agent)
	}
	if os.Geteuid() == 0 {
		paths = append(paths, privateFiles("/etc")...)
	}
	return outermost(paths), nil
}

// linksIn lists the symbolic links in dir. Dotfile managers keep the real files elsewhere.
func linksIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // a missing directory has none
	var links []string
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return links
}

// locateSecret resolves name, which need not exist. It refuses a path through a symbolic
// link that the sandbox could point elsewhere, as no mount can hold a link in place.
func locateSecret(name, shared string, hidden []string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	for range maxLinks {
		link, dest := firstLink(path)
		if link == "" {
			return path, nil
		}
		if shared != "" && files.Contains(shared, link) && !under(hidden, link) {
			return "", fmt.Errorf("it could replace the symbolic link %s; choose a working directory without that link", link)
		}
		if !filepath.IsAbs(dest) {
			dest = filepath.Join(filepath.Dir(link), dest)
		}
		path = filepath.Join(dest, path[len(link):])
	}
	return "", syscall.ELOOP
}

// firstLink returns the outermost symbolic link on path and what it holds, if there is one.
func firstLink(path string) (link, dest string) {
	for ; path != "/"; path = filepath.Dir(path) {
		if held, err := os.Readlink(path); err == nil {
			link, dest = path, held
		}
	}
	return link, dest
}

// reserve makes an empty stand-in for a missing secret, to be mounted over.
// Otherwise a sandbox could create it, and write its own authorized_keys.
func reserve(path string, isDir bool) error {
	if exists(path) {
		return nil
	}
	if isDir {
		return os.MkdirAll(path, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// privateFiles lists what other users may not read under dir. Root without its
// capabilities still owns /etc/shadow and the host's keys, and so could read them.
func privateFiles(dir string) []string {
	var paths []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // the visitor never fails
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// outermost drops each path that lies under another.
func outermost(paths []string) []string {
	slices.Sort(paths)
	var kept []string
	for _, path := range paths {
		if !under(kept, path) {
			kept = append(kept, path)
		}
	}
	return kept
}
