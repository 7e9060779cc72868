package launch

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	SandboxInit()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o700))
}

// newHome gives the test an empty home, and sh as the account's shell.
func newHome(t *testing.T) string {
	t.Helper()
	home := tempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("SHELL", "/bin/sh")
	return home
}

func newLauncher(t *testing.T, config Config) *Launcher {
	t.Helper()
	l, err := New(config)
	must(t, err)
	return l
}

func prepare(t *testing.T, l *Launcher, req Request) *exec.Cmd {
	t.Helper()
	command, err := l.Command(req)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, command.Path)
	cmd.Args, cmd.Env, cmd.Dir = command.Args, command.Env, command.Dir
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0") // or a sandbox's first process lingers for a second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// output runs req, which must succeed.
func output(t *testing.T, l *Launcher, req Request) string {
	t.Helper()
	out, err := prepare(t, l, req).CombinedOutput()
	if err != nil {
		t.Fatalf("%+v: %v: %s", req, err, out)
	}
	return strings.TrimSpace(string(out))
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestABareServerGivesASaneEnvironment(t *testing.T) {
	home := newHome(t)
	for _, name := range []string{"PATH", "LANG", "LC_CTYPE", "USER"} {
		t.Setenv(name, "")
	}
	t.Setenv("LC_ALL", "POSIX")
	t.Setenv("EDITOR", "ed")
	withheld := []string{"PANEMUX_TOKEN", "TMUX", "SSH_AUTH_SOCK", "TERM_PROGRAM", "COLUMNS", "NOTIFY_SOCKET"}
	for _, name := range withheld {
		t.Setenv(name, "the server's")
	}
	l := newLauncher(t, Config{StateDir: "/state"})

	env := environment{}
	env.add(strings.Split(output(t, l, Request{Argv: []string{"env"}, Term: "vt100", Env: []string{"A=1", "A=b=c"}}), "\n"))
	for name, want := range map[string]string{
		"HOME": home, "PWD": home, "SHELL": "/bin/sh", "TERM": "vt100", "EDITOR": "ed", "A": "b=c",
		"PANEMUX_STATE_DIR": "/state",
	} {
		if env[name] != want {
			t.Errorf("%s is %q, want %q", name, env[name], want)
		}
	}
	if path := output(t, l, Request{Line: "echo $PATH"}); path != defaultPath+":"+filepath.Dir(l.self) {
		t.Errorf("PATH is %q", path)
	}
	if !strings.HasSuffix(env["LANG"], "UTF-8") || env["USER"] == "" {
		t.Errorf("LANG is %q and USER %q", env["LANG"], env["USER"])
	}
	for _, name := range append(withheld, "LC_ALL") {
		if value, set := env[name]; set {
			t.Errorf("%s=%s reached the program", name, value)
		}
	}
}

func TestAUTF8LocaleIsKept(t *testing.T) {
	env := environment{"LANG": "de_DE.utf8", "LC_CTYPE": "ja_JP.UTF-8", "LC_TIME": "C"}
	want := env.list()
	if env.ensureUTF8(); !slices.Equal(env.list(), want) {
		t.Errorf("got %v", env.list())
	}
}

func TestClientsSetOnlyHarmlessVariables(t *testing.T) {
	for name, want := range map[string]bool{"LANG": true, "LC_ALL": true, "LD_PRELOAD": false, "PATH": false, "BASH_ENV": false, "LC_A=b": false} {
		if AcceptedFromClient(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestTheDefaultIsALoginShell(t *testing.T) {
	newHome(t)
	command, err := newLauncher(t, Config{Shell: "sh"}).Command(Request{})
	must(t, err)
	if !filepath.IsAbs(command.Path) || !slices.Equal(command.Args, []string{"-sh"}) {
		t.Errorf("got %+v", command)
	}
}

func TestProgramsAreFoundFromTheSessionsPoint(t *testing.T) {
	home := newHome(t)
	write(t, home+"/my tools/hello", "#!/bin/sh\npwd")
	l := newLauncher(t, Config{})
	for _, req := range []Request{
		{Argv: []string{"hello"}, Dir: "my tools", Env: []string{"PATH=" + home + "/my tools"}},
		{Argv: []string{"./hello"}, Dir: "~/my tools"},
		{Line: "./hello", Dir: home + "/my tools"},
	} {
		if got := output(t, l, req); got != home+"/my tools" {
			t.Errorf("%+v ran in %s", req, got)
		}
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	home := newHome(t)
	must(t, os.WriteFile(home+"/text", nil, 0o600))
	l := newLauncher(t, Config{})
	for want, req := range map[string]Request{
		`"absent": executable file not found`: {Argv: []string{"absent"}},
		`"./absent": no such file`:            {Argv: []string{"./absent"}},
		`"./text": permission denied`:         {Argv: []string{"./text"}},
		`/absent": no such file`:              {Dir: "absent"},
		`/text": not a directory`:             {Dir: "text"},
		`"A" is not of the form`:              {Env: []string{"A"}},
		"NUL":                                 {Line: "a\x00"},
		"not both":                            {Line: "a", Argv: []string{"a"}},
		"not a container's name":              {Container: "--privileged"},
		"cannot enter a container":            {Container: "web", Sandbox: true},
	} {
		_, err := l.Command(req)
		wantError(t, err, want)
	}
	_, err := New(Config{Shell: "/absent/sh"})
	wantError(t, err, "cannot use the shell")
	_, err = New(Config{Workspace: home + "/absent"})
	wantError(t, err, "cannot use the directory")
}
