package sessions

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// startPrinting returns a session that has printed output, and then copies its input to its terminal.
func startPrinting(t *testing.T, output string) *Session {
	t.Helper()
	file := filepath.Join(t.TempDir(), "output")
	check(t, os.WriteFile(file, []byte(output+"printed"), 0o600))
	s := must(openStore(t, t.TempDir()).Create(Spec{Argv: []string{"sh", "-c", "stty raw -echo; exec cat " + file + " -"}}))(t)
	awaitText(t, s, "printed")
	return s
}

func TestANarrowViewerOfManyLinksCostsLittleAtATime(t *testing.T) {
	const lines = 10_000
	var output strings.Builder
	for i := range lines {
		fmt.Fprintf(&output, "\x1b]8;;http://%d/%s\x1b\\%s\x1b]8;;\x1b\\\r\n", i, strings.Repeat("a", 220), strings.Repeat("x", 100))
	}
	s := startPrinting(t, output.String())
	v := must(s.Attach(ViewerOptions{Size: Size{Cols: 2, Rows: 24}, ReadOnly: true}))(t)
	defer v.Leave()

	// Each output is one hold of the session's lock, and all that the viewer keeps in memory.
	total, links := 0, 0
	for ctx := patient(t); total == 0 || v.painter.Partway(); {
		data := must(v.Next(ctx))(t).Data
		if len(data) > 256<<10 {
			t.Fatalf("one paint has %d bytes", len(data))
		}
		total, links = total+len(data), links+bytes.Count(data, []byte("http://"))
	}
	if total > 2*output.Len() || links < lines-defaultSize.Rows {
		t.Errorf("%d bytes of output were painted as %d, with %d links", output.Len(), total, links)
	}
}

func TestAnExactViewerIsPaintedAllHistoryAtOnce(t *testing.T) {
	s := startPrinting(t, strings.Repeat(strings.Repeat("\x1b[31mab\x1b[32mcd", 30)+"\r\n", 8000))
	v := must(s.Attach(ViewerOptions{Exact: true}))(t)
	defer v.Leave()
	if lines := bytes.Count(must(v.Next(patient(t)))(t).Data, []byte("ab")) / 30; lines < 8000 {
		t.Errorf("the first output has %d lines", lines)
	}
}

func TestLookUpsDoNotWaitForAPaint(t *testing.T) {
	s := startPrinting(t, "")
	s.mu.Lock() // As a paint does.
	defer s.mu.Unlock()
	if found := must(s.store.Find(s.id))(t); found.Info().State != Running || len(s.store.List()) != 1 || found.Spec().Size != defaultSize {
		t.Errorf("found %+v", found.Info())
	}
}
