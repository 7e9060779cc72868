package attention

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/sessions"
)

func TestFormatOneOpens(t *testing.T) {
	dir := t.TempDir()
	stored := `{"version":1,"sessions":{"a":{"mark":{"reason":"waiting","message":"Sure?","time":"2026-01-01T00:00:00Z"},"asking":"?3",` +
		`"said":{"status":"waiting","time":"2026-01-01T00:00:00Z"},"in_turn":true,"long":"make"}}}`
	if err := os.WriteFile(filepath.Join(dir, fileName), []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	r := openMemory(dir, slog.New(slog.DiscardHandler)).get("a")
	if r.Mark == nil || r.Mark.Message != "Sure?" || r.Asking != "?3" || r.Said.Status != status.Waiting || !r.InTurn || r.Long != "make" {
		t.Errorf("got %+v", r)
	}
}

func TestAQuestionIsMarkedOnceItsAudienceHasGoneQuiet(t *testing.T) {
	gaze := new(Gaze)
	w := &watch{board: new(Board), audience: audience{gazes: map[*Gaze]time.Time{gaze: time.Now()}}}
	question := status.Verdict{Status: status.Waiting, Question: "Sure?", Asking: "3"}
	if w.followQuestionLocked(question, 0); w.Mark != nil || w.audience.untilLapse() < GazeTime/2 {
		t.Fatalf("while someone looks: %+v, due in %v", w.Mark, w.audience.untilLapse())
	}
	w.audience.gazes[gaze] = time.Now().Add(-GazeTime)
	if w.followQuestionLocked(question, 0); w.Mark == nil || w.Mark.Message != "Sure?" {
		t.Fatalf("later: %+v", w.Mark)
	}
	w.seenLocked()
	if w.followQuestionLocked(question, 0); w.Mark != nil {
		t.Errorf("once it has been seen: %+v", w.Mark)
	}
}

func TestALesserMarkLeavesAQuestion(t *testing.T) {
	w := &watch{board: new(Board)}
	for _, c := range [][2]string{{Bell, Bell}, {Finished, Finished}, {Bell, Finished}, {Waiting, Waiting}, {Notification, Waiting}, {Exited, Exited}} {
		if w.markLocked(c[0], ""); w.Mark.Reason != c[1] {
			t.Errorf("after %s the mark is %s", c[0], w.Mark.Reason)
		}
	}
}

func TestOnlyAFailureThatNobodySawIsTheOutcome(t *testing.T) {
	var s stint
	succeeded, seen := 0, &sessions.Sighting{}
	seen.Running, seen.Command = true, "make"
	seen.Failure.Number, seen.Failure.Command, seen.Failure.Status = 1, "false", 1
	s.follow(seen, time.Time{})
	seen.Running, seen.Command, seen.Status = false, "ls", &succeeded
	if got := s.outcome(seen, "make"); got != "ls (status 0)" {
		t.Errorf("after an earlier failure: %q", got)
	}
	seen.Failure.Number, seen.Failure.Command, seen.Failure.Status = 2, "make", 2
	if got := s.outcome(seen, "make"); got != "make (status 2)" {
		t.Errorf("after a new one: %q", got)
	}
	s.follow(seen, time.Now())
	if got := s.outcome(seen, "make"); got != "ls (status 0)" {
		t.Errorf("after a key: %q", got)
	}
}
