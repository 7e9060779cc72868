package launch

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/sys/pty"
)

// converse types each line at a prompt that has "ready>" in it, and returns all that the shell wrote.
func converse(t *testing.T, l *Launcher, req Request, lines ...string) string {
	t.Helper()
	master, slave, err := pty.Open(200, 50)
	must(t, err)
	defer master.Close()
	req.Term = "xterm-256color"
	cmd := prepare(t, l, req)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setctty = slave, slave, slave, true
	must(t, cmd.Start())
	slave.Close()
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	must(t, master.SetDeadline(time.Now().Add(20*time.Second)))

	var all string
	buffer := make([]byte, 32<<10)
	awaitPrompt := func(prompt string) {
		for from := len(all); !regexp.MustCompile(prompt).MatchString(all[from:]); {
			n, err := master.Read(buffer)
			if all += string(buffer[:n]); err != nil {
				t.Fatalf("%v after %q", err, all)
			}
			_, _ = master.WriteString(strings.Repeat("\x1b[?62c", strings.Count(string(buffer[:n]), "\x1b[0c"))) // Fish 4 asks.
		}
	}
	awaitPrompt("ready>")
	for _, line := range lines {
		_, err := master.WriteString(line + "\r")
		must(t, err)
		awaitPrompt(`(?s)\n.*ready>`)
	}
	return all
}

var mark = regexp.MustCompile(`\x1b\](?:133;([CD])|(7));?([^\a\x1b]*)`)

// commandsIn returns "DIRECTORY COMMAND STATUS" for each command that output marks.
func commandsIn(t *testing.T, output string) (commands []string) {
	t.Helper()
	var dir, startedIn, text string
	open := false
	for _, m := range mark.FindAllStringSubmatch(output, -1) {
		value, err := url.PathUnescape(m[3])
		must(t, err)
		switch {
		case len(m[0]) >= 8000:
			t.Errorf("a mark has %d bytes", len(m[0]))
		case m[2] == "7":
			_, dir, _ = strings.Cut(strings.TrimPrefix(value, "file://"), "/")
		case m[1] == "C":
			open, startedIn, text = true, dir, cmp.Or(strings.TrimPrefix(value, "cmdline_url="), text)
		case open:
			commands = append(commands, fmt.Sprintf("/%s %s %s", startedIn, text, value))
			open, text = false, ""
		}
	}
	return commands
}

// markedHome has start-up files that note their names, set the prompt, and then do what extra says.
func markedHome(t *testing.T, shell, extra string) (l *Launcher, home string) {
	t.Helper()
	home = newHome(t)
	path, err := exec.LookPath(shell)
	if err != nil {
		t.Skip(err)
	}
	for _, name := range []string{".bash_login", ".profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".zlogin", "own/.zshenv", "own/.zshrc"} {
		script := `READ="${READ-} ` + name + `"; skip_global_compinit=1` + "\n"
		if shell == "bash" || strings.HasSuffix(name, ".zshrc") {
			script += "PS1='ready> '\n" + extra
		}
		write(t, home+"/"+name, script)
	}
	write(t, home+"/.config/fish/config.fish", "function fish_prompt; printf 'ready> '; end\n"+extra)
	must(t, os.MkdirAll(home+"/.local/share/fish/generated_completions", 0o700)) // or fish makes them in the background
	must(t, os.MkdirAll(home+"/.cache/fish/generated_completions", 0o700))
	return newLauncher(t, Config{Shell: path, StateDir: tempDir(t), PromptMarks: true}), home
}

func TestShellsMarkTheirCommands(t *testing.T) {
	const starship = `export STARSHIP_CONFIG=$HOME/starship.toml; `
	for name, c := range map[string]struct{ extra, shows string }{
		"bash":                       {shows: `ready> \x1b\]133;B\a`},
		"bash with a string":         {`PROMPT_COMMAND='echo "saw $? ${PIPESTATUS[*]}"; PS1="ready> " # comment'`, `saw 3 0 3`},
		"bash with an array":         {`PROMPT_COMMAND=('echo "saw $?"' :)`, `saw 3`},
		"bash with exports":          {`export PS1 PROMPT_COMMAND='echo "saw $? ${PIPESTATUS[*]}";'`, `saw 3 0 3`},
		"bash with a DEBUG trap":     {`seen() { [[ ${armed-} ]] && echo "next: $BASH_COMMAND"; armed=; }; PROMPT_COMMAND='armed=1'; trap 'seen "$_"' DEBUG`, `next: cd `},
		"bash with options":          {extra: `set -auC; IFS=e; HISTTIMEFORMAT='%F '; alias printf=false local=false`},
		"bash with its own marks":    {extra: `PS0='\e]133;C\a'; PROMPT_COMMAND='printf "\e]133;D;$?\a\e]133;A\a"'`},
		"bash with starship":         {starship + `eval "$(starship init bash)"`, `saw 3 ready>.*133;B`},
		"zsh":                        {shows: `ready> \x1b\]133;B\a`},
		"zsh with hooks":             {`mine() { echo "saw $?"; PS1='ready> ' }; precmd_functions=(mine); preexec_functions=()`, `saw 3`},
		"zsh with options":           {extra: `setopt no_unset all_export ksh_arrays sh_word_split no_prompt_sp; alias printf=false`},
		"zsh with its own marks":     {extra: `precmd() { print -n "\e]133;D;$?\a\e]133;A\a" }; preexec() { print -n '\e]133;C\a' }`},
		"zsh with starship":          {starship + `eval "$(starship init zsh)"`, `saw 3 ready>.*133;B`},
		"fish":                       {shows: `\x1b\]133;A\a`},
		"fish with its own handlers": {`function mine --on-event fish_postexec; echo saw $status; end`, `saw 3`},
		"fish with starship":         {starship + `starship init fish | source`, `saw 3 ready>`},
	} {
		t.Run(name, func(t *testing.T) {
			shell := strings.Fields(name)[0]
			if path, err := exec.LookPath("starship"); strings.Contains(name, "starship") && err != nil {
				t.Skip(err)
			} else if err == nil {
				c.extra = strings.Replace(c.extra, "starship init", path+" init", 1)
			}
			l, home := markedHome(t, shell, c.extra)
			write(t, home+"/starship.toml", "add_newline = false\nformat = '${status}ready> '\n[status]\ndisabled = false\nformat = 'saw $status '")
			must(t, os.Mkdir(home+"/a é%;", 0o700))
			last := map[bool]string{false: "echo was $? $_", true: "echo was $status word"}[shell == "fish"]
			output := converse(t, l, Request{}, "cd a*", "", `true | sh -c 'exit 3' "é+%41&" word`, "sh -c 'exit 4' word", last, "env | tr -d y")

			dir := home + "/a é%; "
			want := []string{home + " cd a* 0", dir + `true | sh -c 'exit 3' "é+%41&" word 3`, dir + "sh -c 'exit 4' word 4", dir + last + " 0", dir + "env | tr -d y 0"}
			if got := commandsIn(t, output); !slices.Equal(got, want) {
				t.Errorf("marked %q, want %q", got, want)
			}
			if !regexp.MustCompile(`(?s)` + c.shows + `.*was 4 word`).MatchString(output) {
				t.Errorf("no %q, or the wrong $? or $_, in %q", c.shows, output)
			}
			_, env, _ := strings.Cut(output, "cmdline_url=env")
			// An exported PROMPT_COMMAND is the one thing that has to carry the hook.
			env = regexp.MustCompile(`(?s)PROMPT_COMMAND=case.*?\]-\}\r\n|\x1b\]133;D.*`).ReplaceAllString(env, "")
			if leak := regexp.MustCompile(`.*(_panemux|ZDOTDIR|POSIXL|\nENV=|=.*133;).*`).FindString(env); leak != "" {
				t.Errorf("programs inherit %q", leak)
			}
		})
	}
}

func TestMarksChangeNothingElseAboutAShell(t *testing.T) {
	const bash = `(echo $0 $- $READ; shopt; set -o; env | sort; declare -p HISTFILE MAILCHECK; history; bind -v) >~/state`
	const zsh = `(echo $0 $- $READ; setopt; env | sort; typeset -p ZDOTDIR PS1; history) >~/state 2>&1`
	for name, c := range map[string]struct {
		report string
		req    Request
	}{
		"bash":               {bash, Request{}},
		"bash with ENV":      {bash, Request{Env: []string{"ENV=mine", "HISTFILE=/dev/null", "MAILCHECK=7"}}},
		"bash by name":       {bash, Request{Argv: []string{"bash"}}},
		"bash -il":           {bash, Request{Argv: []string{"bash", "-il"}}},
		"zsh":                {zsh, Request{}},
		"zsh with a ZDOTDIR": {zsh, Request{Argv: []string{"zsh"}, Env: []string{"ZDOTDIR=own"}}},
		"fish":               {`begin; status is-login; echo $status $argv; env | sort; end >~/state`, Request{}},
	} {
		t.Run(name, func(t *testing.T) {
			l, home := markedHome(t, strings.Fields(name)[0], "")
			var states [2][]string
			for i, on := range []bool{false, true} {
				l.config.PromptMarks = on
				if output := converse(t, l, c.req, c.report); strings.Contains(output, "133;A\a") != on {
					t.Errorf("with marks %v, the shell wrote %q", on, output)
				}
				state, err := os.ReadFile(home + "/state")
				must(t, err)
				states[i] = strings.Split(string(state), "\n")
			}
			for i, line := range states[0] {
				if len(states[1]) != len(states[0]) || states[1][i] != line {
					t.Fatalf("%q of\n%q has changed in\n%q", line, states[0], states[1])
				}
			}
		})
	}
}

func TestBashNamesNoCommandThatItsHistoryLacks(t *testing.T) {
	l, home := markedHome(t, "bash", "HISTCONTROL=ignorespace")
	got := commandsIn(t, converse(t, l, Request{}, "true", " false", "true"))
	if want := []string{home + " true 0", home + "  1", home + " true 0"}; !slices.Equal(got, want) {
		t.Errorf("marked %q, want %q", got, want)
	}
}

func TestALongCommandIsCutInItsMark(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		l, _ := markedHome(t, shell, "")
		if got := commandsIn(t, converse(t, l, Request{}, ": '"+strings.Repeat("@", 3000)+"'")); len(got) != 1 || !strings.Contains(got[0], ": '@@@") {
			t.Errorf("%s marked %.200q", shell, got)
		}
	}
}

func TestASandboxedShellMarksItsCommands(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("sandboxes need Linux")
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		l, home := markedHome(t, shell, "")
		if got := commandsIn(t, converse(t, l, Request{Sandbox: true, Dir: home, Env: []string{"HOME=" + home}}, "false")); !slices.Equal(got, []string{home + " false 1"}) {
			t.Errorf("%s marked %q", shell, got)
		}
	}
}

func TestInDoubtAShellIsLeftAlone(t *testing.T) {
	l, _ := markedHome(t, "bash", "")
	wantAlone := func(req Request) {
		t.Helper()
		command, err := l.Command(req)
		must(t, err)
		if all := strings.Join(append(command.Args, command.Env...), " "); strings.Contains(all, l.marksDir()) {
			t.Errorf("%+v became %s", req, all)
		}
	}
	for _, line := range []string{"bash --norc", "bash --rcfile rc", "bash --posix", "bash -lc true", "bash script", "zsh -f", "fish -N", "sh"} {
		wantAlone(Request{Argv: strings.Fields(line), Term: "xterm"})
	}
	wantAlone(Request{})
	wantAlone(Request{Term: "xterm", Env: []string{"POSIXLY_CORRECT=1"}})
	wantAlone(Request{Term: "xterm", Env: []string{"BASH_FUNC_a-b%%=() { :; }"}})
	must(t, os.RemoveAll(l.config.StateDir))
	wantAlone(Request{Term: "xterm"})
}
