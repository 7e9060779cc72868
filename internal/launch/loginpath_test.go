package launch

import (
	"os"
	"strings"
	"testing"
)

func TestAProgramIsFoundOnTheLoginPath(t *testing.T) {
	const posix = "echo noise; read answer; export PATH=$HOME/tools:$PATH"
	for shell, startup := range map[string][2]string{
		"sh":   {".profile", posix},
		"bash": {".bash_profile", "case $- in *i*) ;; *) return ;; esac; " + posix},
		"zsh":  {".zshrc", posix},
		"fish": {".config/fish/config.fish", "echo noise; set -x PATH $HOME/tools $PATH"},
	} {
		t.Run(shell, func(t *testing.T) {
			home := newHome(t)
			write(t, home+"/"+startup[0], startup[1])
			write(t, home+"/tools/tool", "#!/bin/sh\nexec helper")
			write(t, home+"/tools/helper", "#!/bin/sh\necho found")
			must(t, os.MkdirAll(home+"/.local/share/fish/generated_completions", 0o700)) // or fish makes them in the background
			if got := output(t, newLauncher(t, Config{Shell: shell}), Request{Argv: []string{"tool"}}); got != "found" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestTheShellIsAskedAgainOnlyForAMissingProgram(t *testing.T) {
	home := newHome(t)
	const counted = "echo >>$HOME/logins\n"
	write(t, home+"/.profile", counted)
	l := newLauncher(t, Config{})
	output(t, l, Request{Argv: []string{"true"}})
	output(t, l, Request{Argv: []string{"true"}})
	write(t, home+"/.profile", counted+"PATH=$HOME/tools")
	write(t, home+"/tools/tool", "#!/bin/sh\ntrue")
	output(t, l, Request{Argv: []string{"tool"}})
	output(t, l, Request{Argv: []string{"env"}}) // from the server's PATH
	if logins, _ := os.ReadFile(home + "/logins"); len(logins) != 2 {
		t.Errorf("the shell was asked %d times", len(logins))
	}
}

func TestABrokenProfileLeavesTheServersPath(t *testing.T) {
	write(t, newHome(t)+"/.profile", "exit 1")
	got := output(t, newLauncher(t, Config{}), Request{Argv: []string{"printenv", "PATH"}})
	if first, _, _ := strings.Cut(os.Getenv("PATH"), ":"); !strings.HasPrefix(got, first+":") {
		t.Errorf("PATH is %q", got)
	}
}
