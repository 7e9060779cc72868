package console

import (
	"bytes"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/hotkey"
)

func TestTheRestOfAPourNeverReachesAnotherSession(t *testing.T) {
	long, key := hotkey.Stroke{Text: bytes.Repeat([]byte("x"), pourSize)}, hotkey.Stroke{Text: []byte("x")}
	start, middle := hotkey.Stroke{Text: []byte("\x1b[200~x"), Pasted: true}, hotkey.Stroke{Text: []byte("x"), Pasted: true}
	var p pour
	now := time.Now()
	for i, step := range []struct {
		after   time.Duration
		session string
		stroke  hotkey.Stroke
		spills  bool
	}{
		{0, "a", long, false},
		{0, "a", long, false},
		{confirmTimeout, "b", long, true},
		{0, "b", key, true},
		{dripTime, "b", key, false},
		{0, "b", start, false},
		{0, "c", key, false},
		{0, "c", middle, true},
		{0, "c", start, false},
		{pourPause, "d", long, false},
	} {
		now = now.Add(step.after)
		if got := p.spills(step.session, step.stroke, now); got != step.spills {
			t.Fatalf("step %d spills: %v", i, got)
		} else if !got {
			p.taken(step.session, step.stroke, now)
		}
	}
}
