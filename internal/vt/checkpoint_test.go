package vt

import (
	"strings"
	"testing"
)

func TestScreenCheckpointKeepsTheReceiversHistory(t *testing.T) {
	term, v := fed(20, 2, counting(1, 4)), newViewer(t, 20, 2)
	v.paint(term, unlimited)
	recovered := restored(t, term)
	term.Write([]byte(counting(5, 9) + "\x1b[?2004h\x1b[3"))
	if err := recovered.Restore(term.Checkpoint(nil, false)); err != nil {
		t.Fatal(err)
	}
	mustEqual(t, "position", recovered.Position(), term.Position())
	recovered.MarkGap("lost\x1b\n")
	recovered.Write([]byte(counting(10, 11)))
	mustEqual(t, "text", string(recovered.AppendANSI(nil, true)), "1\n2\n3\n\x1b[2mlost\x1b[0m\n9\n10\n11\n")

	v.resume()
	v.paint(recovered, unlimited)
	mustEqual(t, "a resumed viewer", allText(v.Terminal), "1\n2\n3\n[5 lines skipped]\n9\n10\n11")
	late := newViewer(t, 20, 2)
	late.paint(recovered, unlimited)
	mustEqual(t, "a new viewer", allText(late.Terminal), allText(recovered))
}

func TestMarkGapAbandonsASequence(t *testing.T) {
	term := fed(20, 2, "a\x1b]2;unfinished")
	term.MarkGap("gap")
	term.Write([]byte("b"))
	mustEqual(t, "text", allText(term), "gap\nab")
}

func TestBadCheckpointsChangeNothing(t *testing.T) {
	good := string(fed(20, 2, "saved").Checkpoint(nil, true))
	for data, want := range map[string]string{
		"":                 "damaged",
		good[:len(good)-1]: "damaged",
		strings.Replace(good, "saved", "paved", 1): "damaged",
		strings.Replace(good, "vt 1", "vt 2", 1):   "version 2",
	} {
		term := fed(10, 3, "kept")
		if err := term.Restore([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
		mustEqual(t, "screen", screenText(term), "kept")
	}
}
