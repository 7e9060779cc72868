package sessions

import (
	"strings"
	"testing"

	"github.com/panemux/panemux/sessions/internal/shell"
)

// Some line editors ask where the cursor is just after their prompt, which may be as Run takes the keyboard.
func TestAnswerToThePromptStaysOutOfTheCommand(t *testing.T) {
	s := must(openStore(t, t.TempDir()).Create(Spec{Argv: []string{"sh", "-i"}}))(t)
	at := must(s.runner.takePrompt(patient(t)))(t)
	s.keyboard.queueReplies([]byte("\x1b[1;3R"))

	r := &run{session: s, shellPID: at.pid, job: shell.NewJob(shell.NewName(), at.syntax, `read line; echo "${#line} read"`)}
	defer r.close()
	check(t, r.start(handOverTimeout))
	s.keyboard.release()
	s.keyboard.sendReplies() // So that whatever is still queued comes before the Enter.
	check(t, s.Send(patient(t), []byte("\r")))

	var output strings.Builder
	must(r.follower(RunOptions{Output: &output}).follow(patient(t)))(t)
	// The Enter's echo may come before the output begins, or in it.
	if want := "0 read"; strings.TrimSpace(output.String()) != want {
		t.Errorf("the output is %q, want %q", &output, want)
	}
}
