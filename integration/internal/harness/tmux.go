package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// A Terminal is a tmux pane that stands for the user's terminal, and judges what is shown on it.
// It starts at a shell whose prompt is "local> ".
type Terminal struct {
	t      testing.TB
	socket string
}

// Terminal opens a terminal in which panemux and ssh reach this server.
func (s *Server) Terminal(cols, rows int) *Terminal {
	s.t.Helper()
	dir := TempDir(s.t)
	term := &Terminal{t: s.t, socket: filepath.Join(dir, "tmux")}
	config := filepath.Join(dir, "tmux.conf")
	Check(s.t, os.WriteFile(config, []byte("set -g status off\nset -g history-limit 200000\nset -g default-terminal xterm-256color\n"), 0o600))
	cmd := term.command("-f", config, "new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "env", "PS1=local> ", "HISTFILE=", "bash", "--norc")
	cmd.Env, cmd.Dir = s.Env, s.Home
	Output(s.t, cmd)
	s.t.Cleanup(func() { Run(s.t, term.command("kill-server")) })
	term.Await(`^local>`)
	return term
}

func (term *Terminal) command(args ...string) *exec.Cmd {
	return exec.Command(Need(term.t, "tmux"), append([]string{"-u", "-S", term.socket}, args...)...)
}

// Tmux runs a tmux command, and returns its output.
func (term *Terminal) Tmux(args ...string) string {
	term.t.Helper()
	return Output(term.t, term.command(args...))
}

// Start runs cmd at the local prompt, through a script so that its arguments do not fill the screen.
// When it ends, "status=N" is shown.
func (term *Terminal) Start(cmd *exec.Cmd) {
	term.t.Helper()
	words := make([]string, len(cmd.Args))
	for i, arg := range cmd.Args {
		var err error
		words[i], err = syntax.Quote(arg, syntax.LangBash)
		Check(term.t, err)
	}
	script := term.socket + ".sh"
	Check(term.t, os.WriteFile(script, []byte(strings.Join(words, " ")+"\necho status=$?\n"), 0o600))
	term.Enter(". " + script)
}

// Enter types a line.
func (term *Terminal) Enter(line string) {
	term.t.Helper()
	term.Type(line + "\r")
}

// Type sends bytes as they are.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	term.Tmux(append([]string{"send-keys", "-H"}, strings.Fields(fmt.Sprintf("% x", text))...)...)
}

// Resize changes the terminal's size.
func (term *Terminal) Resize(cols, rows int) {
	term.t.Helper()
	term.Tmux("resize-window", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}

// Screen returns the visible rows, less trailing blanks.
func (term *Terminal) Screen() string {
	term.t.Helper()
	return strings.TrimRight(term.Tmux("capture-pane", "-p"), "\n")
}

// History returns the scrollback and the screen.
func (term *Terminal) History() string {
	term.t.Helper()
	return term.Tmux("capture-pane", "-p", "-S", "-")
}

// Format expands a tmux format, such as "#{cursor_x}".
func (term *Terminal) Format(format string) string {
	term.t.Helper()
	return strings.TrimSpace(term.Tmux("display-message", "-p", format))
}

// Await waits for pattern, in which ^ and $ match at each row, to be on the screen.
func (term *Terminal) Await(pattern string) {
	term.t.Helper()
	re := regexp.MustCompile("(?m)" + pattern)
	Eventually(term.t, func() error {
		if screen := term.Screen(); !re.MatchString(screen) {
			return fmt.Errorf("no %q on the screen:\n%s", pattern, screen)
		}
		return nil
	})
}
