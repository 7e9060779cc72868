package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/panemux/panemux/internal/files"
)

// spareHome is the private home when the usual path is taken by the host's files.
const spareHome = "/run/panemux/home"

// systemDirs are shown read-only. They are listed, and not the whole root, because a read-only
// mount still lets a program connect to the sockets in /run, /var and /home.
var systemDirs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store"}

// view is the file system as one sandbox sees it. Its paths are free of symbolic links.
type view struct {
	shared  string // the host's directory that is writable inside, or ""
	dir     string // where the program starts
	home    string
	secrets []string // none lies under another
}

// checkShareable refuses a working directory that would make the system writable or expose the kernel's.
func checkShareable(dir string) error {
	if dir == "" {
		return nil
	}
	holds := func(path string) bool { return files.Contains(dir, path) }
	if slices.ContainsFunc(systemDirs, holds) || holds(initPath) || under([]string{"/proc", "/sys", "/dev"}, dir) {
		return fmt.Errorf("cannot sandbox in %s: a system directory cannot be the working directory", dir)
	}
	return nil
}

func under(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return files.Contains(dir, path) })
}

func (v view) writable(path string) bool {
	return v.shared != "" && files.Contains(v.shared, path)
}

func (v view) fromHost(path string) bool { return v.writable(path) || under(systemDirs, path) }
func (v view) hides(path string) bool    { return under(v.secrets, path) }

// shows reports whether the host's file at path has the same path inside.
func (v view) shows(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && v.fromHost(path) && v.fromHost(resolved) && !v.hides(resolved)
}

// mounts returns bubblewrap's options for the view. Later mounts cover earlier ones.
func (v view) mounts(bwrap *bubblewrap) []string {
	args := append(systemMounts(), bwrap.temporaryMounts([...]string{"/tmp", "/var/tmp", "/dev/shm", v.home})...)
	args = append(args, "--remount-ro", "/dev", "--ro-bind", bwrap.self, initPath, "--symlink", initPath, sandboxBin+"/panemux")
	if v.shared != "" {
		args = append(args, "--bind", v.shared, v.shared)
	}
	for _, dir := range v.secretParents() {
		args = append(args, "--bind", dir, dir)
	}
	for _, secret := range v.secrets {
		switch info, err := os.Stat(secret); {
		case err != nil || !v.fromHost(secret):
		case info.IsDir():
			args = append(args, "--tmpfs", secret, "--remount-ro", secret)
		default:
			args = append(args, "--ro-bind", os.DevNull, secret)
		}
	}
	return args
}

// secretParents lists the writable directories that lead to a secret, outermost first. Each must be
// a mount point, which cannot be renamed: a secret moved away would be in plain sight of the next
// sandbox, and a forged one could take its place.
func (v view) secretParents() []string {
	var dirs []string
	for _, secret := range v.secrets {
		for dir := filepath.Dir(secret); v.writable(dir) && dir != v.shared; dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func systemMounts() []string {
	var args []string
	for _, dir := range systemDirs {
		// Where /bin leads into /usr it stays a link, so that each file has one place to be hidden in.
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir && under(systemDirs, resolved) {
			args = append(args, "--symlink", resolved, dir)
		} else {
			args = append(args, "--ro-bind-try", dir, dir)
		}
	}
	// Root needs no capability to write /proc/sys, where core_pattern would run a program on the host.
	return append(args, "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev")
}

// resolverMount shows the DNS settings where /etc only links to them, as under systemd-resolved.
func resolverMount() []string {
	path, err := filepath.EvalSymlinks("/etc/resolv.conf")
	if err != nil || under(systemDirs, path) {
		return nil
	}
	return []string{"--ro-bind", path, path}
}
