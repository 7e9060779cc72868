package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

const (
	lastQuestion = "\x1b[c"
	darkAnswers  = "\x1b]10;rgb:ffff/ffff/ffff\x1b\\\x1b]11;rgb:1010/1010/1010\x1b\\\x1b[6;17;8t\x1b[?62;4c"
	lightAnswers = "\x1b]10;rgb:0000/0000/0000\x1b\\\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\\x1b[6;17;8t\x1b[?62;4c"
)

// answer waits for a round of questions, and answers it a byte at a time.
func answer(viewer *harness.Stream, answers string) {
	viewer.Await(lastQuestion)
	viewer.Output.Reset()
	for i := range len(answers) {
		viewer.Type(answers[i : i+1])
	}
}

func TestVimStartsKnowingThatTheTerminalIsLight(t *testing.T) {
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		term := server.Terminal(80, 24)
		term.Tmux("set", "-g", "window-style", "fg=#000000,bg=#fdf6e3")
		term.Start(withTerminal(door("new", "--", harness.Need(t, "vim"), "--clean")))
		term.Await("Vi IMproved")
		term.Enter(":echo &background v:termrbgresp[5:]")
		term.Await(`^light rgb:fdfd/f6f6/e3e3`)
		term.Enter(":q")
		term.Await(`status=0\nlocal>\z`)
	})
}

func TestANewShellKnowsTheTerminal(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	for _, args := range [][]string{{"new"}, {"attach", "--create", "work"}} {
		viewer := harness.Open(t, server.Dial(), 80, 24, args...)
		viewer.Type("stty raw -echo; printf '\\033[c\\033[14t\\033]11;?\\a'; cat -v\r")
		answer(viewer, lightAnswers)
		viewer.Await("^[[?62;4;22c^[[4;408;640t^[]11;rgb:fdfd/f6f6/e3e3^G")
	}
}

func TestAClientSaysThatItShowsSixel(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", `read x; stty raw -echo; printf '\033[c\033[16t'; exec cat -v`)
	viewer := harness.Open(t, server.Dial(), 80, 24, "attach", id, "--follow-size", "--sixel=9x17")
	viewer.Type("\r")
	viewer.Await("^[[?62;4;22c^[[6;17;9t")
	wantMatch(t, server.Try("attach", id, "--sixel=yes").Stderr, "such as 9x17")
}

func TestAChangeOfThemeReachesTheProgram(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--size", "80x24", "--", "sh", "-c", `stty raw -echo; printf '\033[?2031hready'; exec cat -v`)
	server.Await(id, "ready")
	viewer := harness.Open(t, server.Dial(), 80, 24, "attach", id)
	viewer.Await("ready")
	viewer.Type("é")
	viewer.Await("\x1b[?2031h")
	answer(viewer, darkAnswers)
	viewer.Await("997;1n")
	viewer.Type("\x1b[?997;2n")
	answer(viewer, lightAnswers)
	viewer.Await("997;2n")
	viewer.Type(".")
	server.Await(id, `^readyM-CM-\)\^\[\[\?997;1n\^\[\[\?997;2n\.$`)
	viewer.Type(detachKey)
	if viewer.Finish(); !strings.Contains(viewer.Farewell(), "\x1b[?2031l") {
		t.Errorf("the terminal is left reporting its theme: %q", viewer.Farewell())
	}
}

func TestATerminalWithPipedInputIsNotAsked(t *testing.T) {
	t.Parallel()
	ssh := harness.Start(t).SSH("-tt", "new -- head -n 1")
	ssh.Stdin = strings.NewReader("\n")
	if output := harness.Output(t, ssh); strings.Contains(output, lastQuestion) {
		t.Errorf("the answers would be typed into the caller's shell: %q", output)
	}
}

func TestTheKeyThatTakesTheSizeReachesLess(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "seq 1000 | "+harness.Need(t, "less"))
	server.Await(id, `^:`)
	terms := []*harness.Terminal{server.Terminal(100, 30), server.Terminal(45, 12)}
	for i, term := range terms {
		term.Start(server.SSH("-t", "attach", id))
		server.AwaitViewers(id, i+1)
	}
	for top := 2; top <= 13; top++ {
		terms[(top+1)%2].Type("j")
		server.Await(id, fmt.Sprintf(`\A%d\n`, top))
	}
}
