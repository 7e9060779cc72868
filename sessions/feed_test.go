package sessions

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/vt"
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
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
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

// attachUser attaches a terminal of the options' size, and shows it the first paint.
func attachUser(t *testing.T, s *Session, options ViewerOptions) *fakeUser {
	t.Helper()
	u := &fakeUser{viewer: must(s.Attach(options))(t), options: options, terminal: vt.New(options.Size.Cols, options.Size.Rows, 1000)}
	check(t, u.read(patient(t), t))
	return u
}

// readUntil returns all that the user is sent until its screen shows text.
func (u *fakeUser) readUntil(t *testing.T, text string) (sent string) {
	t.Helper()
	for ctx := patient(t); !bytes.Contains(u.terminal.AppendText(nil, false), []byte(text)); sent += string(u.last.Data) {
		check(t, u.read(ctx, t))
	}
	return sent
}

func TestEveryViewerGetsEachSignalOnce(t *testing.T) {
	const signals = "\x1b]52;c;aGk=\x1b\\\a\x1b]9;done\x1b\\"
	s := startPrinting(t, signals)
	users := map[string]*fakeUser{
		"raw":     attachUser(t, s, ViewerOptions{Size: defaultSize}),
		"painted": attachUser(t, s, ViewerOptions{Size: Size{Cols: 45, Rows: 12}}),
	}
	for name, u := range users {
		if bytes.Contains(u.last.Data, []byte("]52")) {
			t.Errorf("the %s viewer got a clipboard write from before it came", name)
		}
	}
	for round, c := range []struct {
		name, output string
		then         func()
		want         int
	}{
		{"at first", signals, func() {}, 1},
		{"when painted again", "", func() { users["raw"].viewer.Repaint() }, 0},
		{"when a resize overtakes them", signals, func() { check(t, s.PinSize(Size{Cols: 45, Rows: 12})) }, 1},
	} {
		end := fmt.Sprint("round", round)
		check(t, s.Send(patient(t), []byte(c.output+end)))
		awaitText(t, s, end)
		c.then()
		for name, u := range users {
			if n := strings.Count(u.readUntil(t, end), signals); n != c.want {
				t.Errorf("%s, the %s viewer got them %d times", c.name, name, n)
			}
		}
	}
}

func TestSwitchingBackGivesOnlyNewHistory(t *testing.T) {
	lines := func(name string) string { return strings.Repeat(name+"\r\n", 50) }
	a, b := startPrinting(t, lines("a")), startPrinting(t, lines("b"))
	u := attachUser(t, a, ViewerOptions{Size: Size{Cols: 20, Rows: 5}, Scrollback: new(Scrollback)})
	switchTo := func(s *Session, want ...int) {
		t.Helper()
		u.terminal.Write(u.viewer.MakeWay())
		u.viewer = must(s.Attach(u.options))(t)
		check(t, u.read(patient(t), t))
		text := "\n" + strings.ReplaceAll(string(u.terminal.AppendText(nil, true)), "\n", "\n\n")
		if got := []int{strings.Count(text, "\na\n"), strings.Count(text, "\nb\n")}; !slices.Equal(got, want) {
			t.Errorf("the terminal has %v lines of each, want %v", got, want)
		}
	}
	switchTo(b, 46, 50)
	switchTo(a, 50, 46)
	switchTo(b, 46, 50)
	check(t, b.Send(patient(t), []byte("\x1b[H\x1b[2J\x1b[3Jwiped")))
	u.readUntil(t, "wiped")
	switchTo(a, 50, 0)
}
