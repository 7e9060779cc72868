package sessions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// A fakeUser is a viewer with a terminal, which reads only when told to.
type fakeUser struct {
	viewer   *Viewer
	options  ViewerOptions
	terminal *vt.Terminal
	last     Output
}

func (u *fakeUser) read(ctx context.Context, t *testing.T) error {
	output, err := u.viewer.Next(ctx)
	if err != nil {
		return err
	}
	if output.Scene != nil && u.options.FollowSize {
		u.terminal.Resize(output.Scene.Size.Cols, output.Scene.Size.Rows)
	}
	u.terminal.Write(output.Data)
	if replies := u.terminal.TakeReplies(); len(replies) > 0 {
		t.Fatalf("a viewer saw a query, and would answer %q", replies)
	}
	u.last = output
	return nil
}

func (u *fakeUser) reconnect(t *testing.T, s *Session) {
	u.viewer.Leave()
	options := u.options
	if u.last.Position != (Position{}) {
		options.Since, options.Position = new(u.last.Offset), u.last.Position.String()
	}
	u.viewer = must(s.Attach(options))(t)
}

func randomOutput(random *rand.Rand) string {
	pieces := []string{
		"text ", "日本", "é", "\r\n", "\r\n", "\x1b[31m", "\x1b[0m", "\x1b[6n", "\x1b[c", "\x1b[?1049h", "\x1b[?1049l",
		"\x1b[2;5r", "\x1b[r", "\x1b[3;4H", "\x1b[K", "\x1b[2L", "\x1b7", "\x1b8", "\x1b]2;title\a", strings.Repeat("a long flood\r\n", 1000),
	}
	var output strings.Builder
	for range 1 + random.IntN(30) {
		output.WriteString(pieces[random.IntN(len(pieces))])
	}
	return output.String()
}

func TestViewersConvergeUnderLagResizesAndReconnects(t *testing.T) {
	st := openStore(t, t.TempDir())
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { converge(t, st, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func converge(t *testing.T, st *Store, random *rand.Rand) {
	// The program copies a pipe to its terminal, and leaves the answers to its queries unread.
	pipe := t.TempDir() + "/pipe"
	check(t, syscall.Mkfifo(pipe, 0o600))
	s := must(st.Create(Spec{Argv: []string{"sh", "-c", "stty raw -echo; exec cat " + pipe}}))(t)
	program := must(os.OpenFile(pipe, os.O_WRONLY, 0))(t)
	final := Size{Cols: 40, Rows: 10}
	var users []*fakeUser
	for _, follow := range []bool{false, false, true, true} {
		options := ViewerOptions{Size: final, FollowSize: follow, ReadOnly: true}
		users = append(users, &fakeUser{viewer: must(s.Attach(options))(t), options: options, terminal: vt.New(final.Cols, final.Rows, 100)})
	}
	now, cancel := context.WithCancel(t.Context())
	cancel()

	for range 150 {
		output := randomOutput(random)
		split := random.IntN(len(output))
		must(program.WriteString(output[:split]))(t)
		switch i := random.IntN(len(users)); random.IntN(8) {
		case 0:
			check(t, s.PinSize([]Size{final, final, {Cols: 25, Rows: 6}, {Cols: 60, Rows: 14}}[i]))
		case 1:
			users[i].reconnect(t, s)
		default:
			for range random.IntN(1 + 20*(i%2)) {
				_ = users[i].read(now, t)
			}
		}
		must(program.WriteString(output[split:]))(t)
	}
	check(t, s.PinSize(final))
	check(t, program.Close())
	for i, u := range users {
		var err error
		for ctx := patient(t); err == nil; {
			err = u.read(ctx, t)
		}
		if got, want := u.terminal.AppendANSI(nil, false), s.Capture(false, true); !errors.Is(err, io.EOF) || !bytes.Equal(got, want) {
			t.Errorf("viewer %d ended with %v, showing\n%q\nnot\n%q", i, err, got, want)
		}
	}
}

func TestStalledExactViewerHoldsTheProgramOnlyForAWhile(t *testing.T) {
	st := openStore(t, t.TempDir())
	s := startScript(t, st, "seq 400000; read x")
	v := must(s.Attach(ViewerOptions{Exact: true, Since: new(s.Info().Offset)}))(t)
	defer v.Leave()
	check(t, s.Send(patient(t), []byte("\n")))

	// Once the program is held, the viewer's time is made to have run out.
	for held := false; !held; time.Sleep(time.Millisecond) {
		s.mu.Lock()
		if held = !v.reader.holdingSince.IsZero(); held {
			v.reader.holdingSince = time.Now().Add(-exactPatience)
			nudge(s.resume)
		}
		if s.journal.End() > 2*exactLead {
			t.Error("the program was not held")
			held = true
		}
		s.mu.Unlock()
	}
	awaitText(t, s, "400000")
	if output := must(v.Next(patient(t)))(t); output.Gap.From != int64(len("ready\r\n")) || output.Offset != output.Gap.To+int64(len(output.Data)) {
		t.Errorf("the gap is %+v, before %d bytes up to %d", output.Gap, len(output.Data), output.Offset)
	}
}

func TestUnfinishedFrameDelaysAPaintOnlyBriefly(t *testing.T) {
	s := startScript(t, openStore(t, t.TempDir()), `printf '\033[?2026hhalf'; read x`)
	options := ViewerOptions{Size: Size{Cols: 20, Rows: 5}, ReadOnly: true}
	u := &fakeUser{viewer: must(s.Attach(options))(t), terminal: vt.New(20, 5, 0)}
	check(t, u.read(patient(t), t))
	check(t, s.Send(patient(t), []byte("\n")))
	awaitText(t, s, "half")
	if next := must(u.viewer.step())(t); len(next.Data) > 0 {
		t.Fatalf("half a frame was painted at once: %q", next.Data)
	}
	for !bytes.Contains(u.terminal.AppendText(nil, false), []byte("half")) {
		check(t, u.read(patient(t), t))
	}
}

func TestViewersAreLimited(t *testing.T) {
	s := startScript(t, openStore(t, t.TempDir()), "")
	// A full audience leaves room for those who type.
	for _, options := range []ViewerOptions{{ReadOnly: true}, {}} {
		for range MaxViewers {
			must(s.Attach(options))(t)
		}
		if _, err := s.Attach(options); !errors.Is(err, ErrLimit) {
			t.Errorf("one more gave %v", err)
		}
	}
}

func TestOnlyTypingCounts(t *testing.T) {
	for _, report := range []string{"\x1b[I", "\x1b[O\x1b[<35;1;2M", "\x1b[?62;c", "\x1b[12;1R", "\x1b[?2026;2$y", "\x1b]11;rgb:0/0/0\x1b\\", "\x1b[?1u"} {
		if !unprompted.MatchString(report) {
			t.Errorf("%q counts as typing", report)
		}
	}
	for _, keys := range []string{"a", "\x1b", "\x1b[A", "\x1b[Ia", "\x1b[97;5u", "\x1b[200~x\x1b[201~"} {
		if unprompted.MatchString(keys) {
			t.Errorf("%q does not count as typing", keys)
		}
	}
}

func TestTorrentIsSkippedEvenForAViewerThatKeepsUp(t *testing.T) {
	s := startScript(t, openStore(t, t.TempDir()), "stty -echo; while read n; do yes $(printf %030d 0) | head -n $n; echo sum$((total += n)); done")
	size := Size{Cols: 40, Rows: 10}
	u := &fakeUser{viewer: must(s.Attach(ViewerOptions{Size: size}))(t), terminal: vt.New(size.Cols, size.Rows, 0)}
	check(t, u.read(patient(t), t))
	u.viewer.lap.began = time.Now().Add(time.Hour) // However slow this machine, no time passes.
	check(t, s.Send(patient(t), []byte("\n")))

	// The viewer takes each batch before the next is printed, so it is never behind.
	const lines = 500
	for total := lines; u.viewer.flood == (flood{}); total += lines {
		if u.last.Offset > 2*torrentSize {
			t.Fatal("the torrent was passed on")
		}
		check(t, s.Send(patient(t), fmt.Appendln(nil, lines)))
		for !bytes.Contains(u.terminal.AppendText(nil, false), fmt.Append(nil, "sum", total)) {
			check(t, u.read(patient(t), t))
		}
	}
	if u.last.Offset < torrentSize {
		t.Errorf("skipping began after %d bytes", u.last.Offset)
	}
}
