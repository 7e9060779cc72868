package launch

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// standInEngines leaves on PATH only a docker that knows no container and a podman that knows two.
func standInEngines(t *testing.T) string {
	t.Helper()
	bin := tempDir(t)
	write(t, bin+"/docker", "#!/bin/sh\necho 'No such container' >&2; exit 1")
	write(t, bin+"/podman", "#!/bin/sh\ncase $4 in web) echo true ;; *) echo false ;; esac")
	t.Setenv("PATH", bin)
	return bin
}

func TestTheEngineThatHasTheContainerIsUsed(t *testing.T) {
	newHome(t)
	bin := standInEngines(t)
	l := newLauncher(t, Config{})
	command, err := l.Command(Request{Container: "web", Term: "xterm", Dir: "/app", Env: []string{"DOCKER_HOST=x"}, Argv: []string{"ls", "-l"}})
	must(t, err)
	for _, arg := range []string{"--tty", "--workdir=/app", "--env=TERM=xterm", "--env=DOCKER_HOST=x"} {
		if !slices.Contains(command.Args, arg) {
			t.Errorf("no %s in %q", arg, command.Args)
		}
	}
	if command.Path != bin+"/podman" || !strings.HasSuffix(strings.Join(command.Args, " "), " web ls -l") || slices.Contains(command.Env, "DOCKER_HOST=x") {
		t.Errorf("got %+v", command)
	}

	_, err = l.Command(Request{Container: "stopped"})
	wantError(t, err, "docker: No such container; podman: it is not running")
	t.Setenv("PATH", tempDir(t))
	_, err = l.Command(Request{Container: "web"})
	wantError(t, err, "neither docker nor podman")
}

func TestTheShellIsResolvedInsideABusyboxRoot(t *testing.T) {
	busybox, err := exec.LookPath("busybox")
	must(t, err)
	bwrap, err := exec.LookPath("bwrap")
	must(t, err)
	newHome(t)
	standInEngines(t)
	command, err := newLauncher(t, Config{}).Command(Request{Container: "web"})
	must(t, err)
	inside := command.Args[slices.Index(command.Args, "web")+1:]

	const others = "root:x:0:0::/:/bin/wrong\n"
	for name, c := range map[string]struct {
		passwd, shell string
		installed     []string
		want          string
	}{
		"passwd entry":      {others + "app:x:1000:1000::/:/bin/zsh", "/bin/fish", []string{"zsh", "fish", "bash"}, "/bin/zsh -l"},
		"nologin":           {"app:x:1000:1000::/:/bin/nologin\n", "/bin/fish", []string{"nologin", "fish", "bash"}, "/bin/fish -l"},
		"missing shells":    {"app:x:1000:1000::/:/bin/zsh\n", "/bin/fish", []string{"bash"}, "/bin/bash -l"},
		"no entry for user": {others, "", []string{"wrong"}, "/bin/sh"},
		"no passwd file":    {"", "", nil, "/bin/sh"},
	} {
		t.Run(name, func(t *testing.T) {
			root := tempDir(t)
			write(t, root+"/bin/busybox", "")
			must(t, os.Symlink("busybox", root+"/bin/sh"))
			must(t, os.Symlink("busybox", root+"/bin/id"))
			for _, shell := range c.installed {
				write(t, root+"/bin/"+shell, "#!/bin/sh\necho $0 $*")
			}
			if c.passwd != "" {
				write(t, root+"/etc/passwd", c.passwd)
			}
			cmd := &exec.Cmd{Path: bwrap, Env: []string{"PATH=/bin", "SHELL=" + c.shell}}
			cmd.Stdin = strings.NewReader("echo /bin/${SHELL##*/}")
			cmd.Args = append([]string{
				"bwrap", "--unshare-all", "--uid", "1000", "--bind", root, "/", "--ro-bind", busybox, "/bin/busybox", "--dev", "/dev",
			}, inside...)
			if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != c.want {
				t.Errorf("got %q, %v; want %q", out, err, c.want)
			}
		})
	}
}
