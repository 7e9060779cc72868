package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// access says what an operation does with the last element of a name.
type access int

const (
	target  access = iota // acts on the file that a symbolic link leads to
	entry                 // acts on the directory entry itself
	replace               // moves, removes or replaces the entry, and with it all beneath
)

// refusal is a reason to deny access. It matches [fs.ErrPermission].
type refusal string

const (
	errOutside refusal = "permission denied: outside the workspace"
	errSecret  refusal = "permission denied: reserved for the server"
)

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == fs.ErrPermission }

// Contains reports whether path is dir or lies beneath it. Both must be clean and absolute.
func Contains(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// jail keeps operations inside a directory that sandboxed programs are changing at the same time.
//
// To check a path and then use it would let them swap in a symbolic link between the two steps.
// So a file is first pinned by a descriptor, then the kernel is asked where that descriptor is,
// and the operation goes through the descriptor's entry in /proc.
type jail struct {
	dir     string
	secrets []string
}

// with calls do with a path that stays bound to name for the length of the call.
func (j *jail) with(name string, how access, do func(path string) error) error {
	base := ""
	switch {
	case how == target:
	case name == j.dir && how == entry:
		base = "."
	default:
		name, base = filepath.Dir(name), filepath.Base(name)
	}
	pinned, err := j.pin(name)
	if err != nil {
		return err
	}
	defer pinned.Close()

	path := "/proc/self/fd/" + strconv.Itoa(int(pinned.Fd()))
	place, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if err := j.check(filepath.Join(place, base), how); err != nil {
		return err
	}
	if base != "" {
		path += "/" + base
	}
	return do(path)
}

func (j *jail) check(place string, how access) error {
	if !Contains(j.dir, place) {
		return errOutside
	}
	for _, secret := range j.secrets {
		if Contains(secret, place) || how == replace && Contains(place, secret) {
			return errSecret
		}
	}
	return nil
}

// pin returns a descriptor for the file that name leads to, without opening it for I/O.
func (j *jail) pin(name string) (*os.File, error) {
	// os.Root refuses absolute links even where they stay inside, and does not follow a last link here.
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	if err := j.check(name, target); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(j.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	relative := "." + strings.TrimPrefix(name, j.dir)
	followed, err := root.Stat(relative)
	if err != nil {
		return nil, explain(err)
	}
	f, err := root.OpenFile(relative, openPath, 0)
	if err != nil {
		return nil, explain(err)
	}
	if opened, err := f.Stat(); err != nil || opened.Mode().Type() != followed.Mode().Type() {
		_ = f.Close()
		return nil, syscall.ELOOP // it became a link since it was resolved
	}
	return f, nil
}

// explain names the one failure of os.Root that is not the kernel's: a path that escapes.
func explain(err error) error {
	if _, ok := errors.AsType[syscall.Errno](err); ok {
		return err
	}
	return errOutside
}
