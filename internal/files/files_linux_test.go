package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// confined returns a workspace with a secret at .local/state, beside a directory "outside". Both hold a file "token".
func confined(t *testing.T) *FS {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, dir := range []string{"/work/.local/state", "/outside"} {
		must(t, os.MkdirAll(top+dir, 0o700))
		must(t, os.WriteFile(top+dir+"/token", []byte("secret"), 0o600))
	}
	return Confine(top+"/work", []string{top + "/work/.local/state"})
}

func put(w *FS, name, content string, flag int) error {
	f, err := w.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Close())
}

func get(w *FS, name string) (string, error) {
	f, err := w.OpenFile(name, os.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	return string(content), err
}

func errorOf[T any](_ T, err error) error { return err }

func TestOrdinaryUseIsTheSameConfinedOrNot(t *testing.T) {
	for name, w := range map[string]*FS{"host": Host(confined(t).Home()), "confined": confined(t)} {
		t.Run(name, func(t *testing.T) {
			when := time.Unix(1e9, 0)
			must(t, w.MkdirAll("a b/é/c", 0o700))
			must(t, w.MkdirAll(w.Home(), 0o700))
			must(t, put(w, "a b/new", "overwritten", os.O_EXCL))
			must(t, w.Rename("a b/new", ".local/file"))
			must(t, w.Symlink("../.local/file", "a b/relative"))
			must(t, w.Symlink(w.Abs("a b/relative"), "absolute"))
			must(t, put(w, "absolute", "one", os.O_TRUNC))
			must(t, put(w, "a b/relative", " two", os.O_APPEND))
			must(t, w.Chmod("absolute", 0o640))
			must(t, w.Chown("absolute", os.Getuid(), os.Getgid()))
			must(t, w.Chtimes("absolute", when, when))
			must(t, w.Link(".local/file", "hard"))
			must(t, w.Remove("a b/é/c"))

			if info, err := w.Stat("absolute"); err != nil || info.Name() != "absolute" || info.Mode() != 0o640 || !info.ModTime().Equal(when) {
				t.Errorf("Stat: %+v, %v", info, err)
			}
			if info, err := w.Lstat("absolute"); err != nil || info.Mode().Type() != fs.ModeSymlink {
				t.Errorf("Lstat: %+v, %v", info, err)
			}
			if info, err := w.Lstat("."); err != nil || !info.IsDir() {
				t.Errorf("Lstat of home: %+v, %v", info, err)
			}
			if got, err := get(w, "hard"); got != "one two" {
				t.Errorf("content: %q, %v", got, err)
			}
			if got, err := w.Readlink("a b/relative"); got != "../.local/file" {
				t.Errorf("Readlink: %q, %v", got, err)
			}
			if got, err := w.RealPath("absolute"); got != w.Abs(".local/file") {
				t.Errorf("RealPath: %q, %v", got, err)
			}
			if err := put(w, "hard", "", os.O_EXCL); !errors.Is(err, fs.ErrExist) {
				t.Errorf("exclusive create: %v", err)
			}
			if err := w.MkdirAll("hard/x", 0o700); !errors.Is(err, unix.ENOTDIR) {
				t.Errorf("MkdirAll under a file: %v", err)
			}
			if _, err := get(w, "a b/é/c"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), w.Abs("a b/é/c")) {
				t.Errorf("missing file: %v", err)
			}
		})
	}
}

func TestNoRouteLeadsOutsideOrToASecret(t *testing.T) {
	w := confined(t)
	must(t, put(w, "mine", "", 0))
	must(t, w.Symlink("../outside", "out"))
	must(t, w.Symlink(w.Abs("../outside"), "absolute"))
	must(t, w.Symlink(".local/state", "in"))
	must(t, w.Symlink(".local", "parent"))
	for _, dir := range []string{"../outside", w.Abs("../outside"), "out", "absolute", ".local/state", "in", "parent/state"} {
		token, fresh := dir+"/token", dir+"/fresh"
		must(t, w.Symlink(token, "to token"))
		must(t, w.Symlink(fresh, "to fresh"))
		for op, err := range map[string]error{
			"list": errorOf(get(w, dir)), "read": errorOf(get(w, token)), "read a link": errorOf(get(w, "to token")),
			"truncate": put(w, token, "", os.O_TRUNC), "truncate a link": put(w, "to token", "", os.O_TRUNC), "create": put(w, fresh, "", 0),
			"stat": errorOf(w.Stat(token)), "lstat": errorOf(w.Lstat(token)), "realpath": errorOf(w.RealPath(token)),
			"readlink": errorOf(w.Readlink(token)), "mkdir": w.MkdirAll(fresh+"/x", 0o700), "remove": w.Remove(token),
			"move out": w.Rename(token, "taken"), "move in": w.Rename("mine", token), "link": w.Link(token, "taken"),
			"symlink": w.Symlink("x", fresh), "chmod": w.Chmod("to token", 0o666), "chown": w.Chown(token, -1, -1),
			"chtimes": w.Chtimes(token, time.Now(), time.Now()),
		} {
			if !errors.Is(err, fs.ErrPermission) {
				t.Errorf("%s through %s: %v", op, dir, err)
			}
		}
		if put(w, "to fresh", "", 0) == nil {
			t.Errorf("created a file in %s through a dangling link", dir)
		}
		must(t, errors.Join(w.Remove("to token"), w.Remove("to fresh")))
	}
	for _, name := range []string{".", ".local", ".local/state", "parent/state"} {
		if err := w.Rename(name, "moved"); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("moving %s: %v", name, err)
		}
	}
}

func TestALinkSwappedInMeanwhileIsNotFollowed(t *testing.T) {
	w := confined(t)
	must(t, w.Mkdir("dir", 0o700))
	must(t, put(w, "dir/token", "harmless", 0))
	must(t, w.Symlink(".local/state", "link"))

	var swapper sync.WaitGroup
	done := make(chan struct{})
	defer swapper.Wait()
	defer close(done)
	swapper.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			if err := unix.Renameat2(unix.AT_FDCWD, w.Abs("dir"), unix.AT_FDCWD, w.Abs("link"), unix.RENAME_EXCHANGE); err != nil {
				t.Error(err)
				return
			}
		}
	})
	for range 3000 {
		if got, _ := get(w, "dir/token"); got == "secret" {
			t.Fatal("read the secret")
		}
	}
}
