package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// sandboxedHome is the worst case: the workspace is the home directory, with every secret in it.
func sandboxedHome(t *testing.T, limits Limits) (*Launcher, string) {
	t.Helper()
	home := newHome(t)
	write(t, home+"/.local/state/panemux/token", "secret")
	write(t, home+"/tls/key.pem", "secret")
	return newLauncher(t, Config{
		SandboxAll: true, Workspace: home, Limits: limits,
		StateDir: home + "/.local/state/panemux", Hidden: []string{home + "/tls/key.pem", home + "/missing/keys"},
	}), home
}

// wantRefusals runs each command line in a sandbox, where it must fail.
func wantRefusals(t *testing.T, l *Launcher, lines ...string) {
	t.Helper()
	script := []byte("exec 2>/dev/null; echo ran\n")
	for _, line := range lines {
		script = fmt.Appendf(script, "if (%s) >/dev/null; then echo %q; fi\n", line, line)
	}
	if got := output(t, l, Request{Line: string(script), Sandbox: true}); got != "ran" {
		t.Errorf("allowed in the sandbox: %s", strings.TrimPrefix(got, "ran"))
	}
}

func TestSecretsUnderTheWorkspaceStayHidden(t *testing.T) {
	l, home := sandboxedHome(t, Limits{})
	wantRefusals(t, l,
		"cat .local/state/panemux/token", "cat tls/key.pem", "ln tls/key.pem copy", "ln -s tls/key.pem link && cat link",
		"echo key > .local/state/panemux/authorized_keys", "mkdir -p .ssh && echo key > .ssh/authorized_keys",
		"mv .local moved", "mv .local/state moved", "mv .local/state/panemux moved", "mv tls moved", "rm tls/key.pem",
		"rm -f missing/keys && echo key > missing/keys", "umount .local/state/panemux",
	)
	output(t, l, Request{Line: "echo a > .local/state/other && echo b > tls/other"})
	if _, err := l.Files().Stat(home + "/tls/key.pem"); !errors.Is(err, os.ErrPermission) {
		t.Errorf("the file system gave %v", err)
	}
}

func TestKeysLinkedFromElsewhereStayHidden(t *testing.T) {
	l, home := sandboxedHome(t, Limits{})
	write(t, home+"/dotfiles/key", "secret")
	must(t, os.Symlink("../dotfiles/key", home+"/.ssh/id_ed25519"))
	wantRefusals(t, l, "cat dotfiles/key")
}

func TestTheSystemIsReadOnlyAndPowerless(t *testing.T) {
	l, _ := sandboxedHome(t, Limits{})
	outside := tempDir(t)
	wantRefusals(t, l,
		"test -w /usr", "test -w /etc", "test -w /", "test -w /dev", "test -w "+initPath, "test -w /proc/sys/kernel/hostname",
		"exec </etc/shadow", "test -e "+outside, "exec </proc/1/mem", "unshare --user true",
		fmt.Sprintf("kill -0 %d", os.Getpid()),
		"grep -E '^Cap(Eff|Prm|Bnd):.*[1-9a-f]' /proc/self/status", "grep 'NoNewPrivs:.0' /proc/self/status",
	)
}

func TestOnlyTheWorkingDirectoryIsShared(t *testing.T) {
	home, dir := newHome(t), tempDir(t)
	write(t, home+"/.profile", "")
	l := newLauncher(t, Config{})
	output(t, l, Request{Sandbox: true, Dir: dir, Line: `touch kept ~/lost /tmp/lost /dev/shm/lost && ! test -e ~/.profile`})
	output(t, l, Request{Sandbox: true, Line: `! test -e /tmp/lost && ! test -e .profile && touch lost`})
	if !exists(dir+"/kept") || exists(home+"/lost") {
		t.Error("the wrong files reached the host")
	}
	// Whoever starts the same session again must not be told to share the real home.
	if command, _ := l.Command(Request{Sandbox: true}); command.Dir != "" {
		t.Errorf("Dir is %q", command.Dir)
	}
}

func TestTheServersVariablesStayOutside(t *testing.T) {
	t.Setenv("CLOUD_KEY", "secret")
	l, _ := sandboxedHome(t, Limits{})
	req := Request{Argv: []string{"env"}, Env: []string{"LD_LIBRARY_PATH=/given"}}
	got := output(t, l, req)
	if strings.Contains(got, "secret") || strings.Contains(got, "STATE_DIR") || !strings.Contains(got, "\nLD_LIBRARY_PATH=/given") {
		t.Errorf("inside: %s", got)
	}
	for _, pair := range prepare(t, l, req).Env {
		if strings.HasPrefix(pair, "LD_") {
			t.Errorf("bubblewrap itself gets %s", pair)
		}
	}
}

func TestNoNetworkUnlessAsked(t *testing.T) {
	l, _ := sandboxedHome(t, Limits{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	connect := "bash -c ': </dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1) + "'"
	wantRefusals(t, l, connect)
	output(t, l, Request{Line: connect, Network: true})
}

func TestLimitsBindAndCannotBeRaised(t *testing.T) {
	l, _ := sandboxedHome(t, Limits{Memory: 64 << 20, Processes: 20, OpenFiles: 50, FileSize: 1 << 20})
	output(t, l, Request{Line: "dd if=/dev/zero of=/dev/null bs=16M count=1 && head -c 1000000 /dev/zero > small"})
	wantRefusals(t, l,
		"dd if=/dev/zero of=/dev/null bs=100M count=1", "head -c 2000000 /dev/zero > big", "bash -c ': 60</dev/null'",
		"for i in $(seq 70); do head -c 1000000 /dev/zero > /tmp/$i || exit; done",
		"ulimit -d unlimited", "ulimit -n 51", "bash -c 'ulimit -u 21'",
	)
	if os.Getuid() != 0 {
		wantRefusals(t, l, "for i in $(seq 30); do sleep 60 & done")
	}
}

func TestTheSandboxEndsWithItsProgram(t *testing.T) {
	l, _ := sandboxedHome(t, Limits{})
	// Reading to the end of the output shows that the daemon, which holds it open, is gone.
	cmd := prepare(t, l, Request{Line: "setsid sleep 600 & exit 7"})
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
}

func TestTheSandboxEndsWithBubblewrap(t *testing.T) {
	l, _ := sandboxedHome(t, Limits{})
	cmd := prepare(t, l, Request{Line: "trap 'echo saved' HUP; setsid sleep 600 & echo ready; wait; sleep 600"})
	pipe, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	out := bufio.NewReader(pipe)
	_, err = out.ReadString('\n')
	must(t, err)
	must(t, cmd.Process.Signal(syscall.SIGKILL))
	if rest, _ := io.ReadAll(out); string(rest) != "saved\n" {
		t.Errorf("after the hang-up: %q", rest)
	}
	wantError(t, cmd.Wait(), "killed")
}

func TestUnsafeSandboxesAreRefused(t *testing.T) {
	home, outside := newHome(t), tempDir(t)
	write(t, home+"/state/inner/file", "")
	write(t, outside+"/tool", "#!/bin/sh")
	must(t, os.Symlink(outside, home+"/.ssh"))
	l := newLauncher(t, Config{StateDir: home + "/state"})
	for want, req := range map[string]Request{
		"in /: a system directory":    {Dir: "/"},
		"in /etc: a system directory": {Dir: "/etc"},
		"hidden from sandboxes":       {Dir: "state/inner"},
		"replace the symbolic link":   {Dir: home},
		"the sandbox sees only":       {Argv: []string{outside + "/tool"}},
	} {
		req.Sandbox = true
		_, err := l.Command(req)
		wantError(t, err, want)
	}

	l, _ = sandboxedHome(t, Limits{})
	_, err := l.Command(Request{Dir: outside})
	wantError(t, err, "outside the workspace")
	output(t, l, Request{Dir: outside, Host: true, Line: "test -e tool"})
}

func TestNoFallbackWithoutBubblewrap(t *testing.T) {
	home, bin := newHome(t), tempDir(t)
	t.Setenv("PATH", bin)
	_, err := New(Config{SandboxAll: true, Workspace: home})
	wantError(t, err, "apt install bubblewrap")

	write(t, bin+"/bwrap", "#!/bin/sh\necho 'no permission to make a namespace' >&2; exit 1")
	_, err = newLauncher(t, Config{}).Command(Request{Sandbox: true})
	wantError(t, err, "no permission to make a namespace")
}

func TestASandboxedProgramRunsNoProfileOnTheHost(t *testing.T) {
	l, home := sandboxedHome(t, Limits{})
	write(t, home+"/.profile", "touch $HOME/ran")
	output(t, l, Request{Argv: []string{"true"}})
	if exists(home + "/ran") {
		t.Error("the profile ran")
	}
}

func TestAppArmorIsNamedWhereItRestricts(t *testing.T) {
	newHome(t)
	dir := tempDir(t)
	t.Setenv("PATH", dir)
	write(t, dir+"/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	defer func(path string) { appArmorSwitch = path }(appArmorSwitch)
	appArmorSwitch = dir + "/switch"
	for state, want := range map[string]bool{"0\n": false, "1\n": true} {
		write(t, appArmorSwitch, state)
		_, err := newLauncher(t, Config{}).Command(Request{Sandbox: true})
		wantError(t, err, "setting up uid map")
		if strings.Contains(err.Error(), "apparmor_parser -r") != want {
			t.Errorf("with the switch at %q: %v", state, err)
		}
	}
}

// standInBubblewrap puts a bwrap on PATH that runs the shell commands first, and then the real one.
func standInBubblewrap(t *testing.T, first string) {
	t.Helper()
	installed, err := exec.LookPath("bwrap")
	must(t, err)
	bin := tempDir(t)
	write(t, bin+"/bwrap", "#!/bin/sh\n"+first+"\nexec "+installed+` "$@"`)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestAnOldBubblewrapKeepsEveryPromise(t *testing.T) {
	standInBubblewrap(t, `for arg; do case $arg in --help) exit ;; --size | --disable-userns) exit 1 ;; esac; done`)
	for name, test := range map[string]func(*testing.T){
		"secrets":        TestSecretsUnderTheWorkspaceStayHidden,
		"powerless":      TestTheSystemIsReadOnlyAndPowerless,
		"sharing":        TestOnlyTheWorkingDirectoryIsShared,
		"variables":      TestTheServersVariablesStayOutside,
		"network":        TestNoNetworkUnlessAsked,
		"limits":         TestLimitsBindAndCannotBeRaised,
		"program's end":  TestTheSandboxEndsWithItsProgram,
		"bubblewrap end": TestTheSandboxEndsWithBubblewrap,
	} {
		t.Run(name, test)
	}
}

func TestASandboxThatCouldMakeUserNamespacesRunsNothing(t *testing.T) {
	standInBubblewrap(t, `[ "$1" = --help ] && exec echo --disable-userns
		for arg; do shift; case $arg in --disable-userns) ;; --size) skip=1 ;; *) [ "$skip" ] || set -- "$@" "$arg"; skip= ;; esac; done
		set -- --uid 1000 "$@"`)
	l, _ := sandboxedHome(t, Limits{})
	out, _ := prepare(t, l, Request{Line: "echo ran"}).CombinedOutput()
	if !strings.HasSuffix(string(out), "able to make user namespaces\n") {
		t.Errorf("got %q", out)
	}
}
