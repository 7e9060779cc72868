package asciicast

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const roomy = 1 << 20

type event struct {
	time       float64
	kind, data string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, limit int64) *Writer {
	t.Helper()
	w, err := Open(path, 80, 24, limit)
	must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// parse fails the test unless the whole file is valid, with times that never go back.
func parse(t *testing.T, path string) (events []event) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	lines := slices.Collect(bytes.Lines(data))
	var head header
	must(t, json.Unmarshal(lines[0], &head))
	if head.Version != 2 || head.Width != 80 || head.Height != 24 || !bytes.HasSuffix(data, []byte("\n")) {
		t.Fatalf("bad header or ending: %q", data)
	}
	var previous event
	for _, line := range lines[1:] {
		var e event
		must(t, json.Unmarshal(line, &[]any{&e.time, &e.kind, &e.data}))
		if e.time < previous.time {
			t.Fatalf("time goes back from %v to %v", previous, e)
		}
		events, previous = append(events, e), e
	}
	return events
}

func transcript(events []event) string {
	var text strings.Builder
	for _, e := range events {
		if e.kind == outputEvent {
			text.WriteString(e.data)
		} else {
			fmt.Fprintf(&text, "<%s %s>", e.kind, e.data)
		}
	}
	return text.String()
}

func TestCharactersSurviveEverySplit(t *testing.T) {
	const written, want = "a─\x1b[1m\"é\"\r\n😀\xff<\xe2\x94", "a─\x1b[1m\"é\"\r\n😀\ufffd<\ufffd\ufffd"
	for size := 1; size <= len(written); size++ {
		path := filepath.Join(t.TempDir(), "cast")
		w := open(t, path, roomy)
		for chunk := range slices.Chunk([]byte(written), size) {
			must(t, w.Output(chunk))
		}
		must(t, w.Close())
		if got := transcript(parse(t, path)); got != want {
			t.Errorf("in chunks of %d: got %q, want %q", size, got, want)
		}
	}
}

func TestReopeningMendsAndGoesOn(t *testing.T) {
	head := fmt.Sprintf(`{"version":2,"width":80,"height":24,"timestamp":%d}`+"\n", time.Now().Unix()-60)
	long := strings.Repeat("x", 100_000)
	for name, c := range map[string]struct {
		before, want string
		notBefore    float64
	}{
		"torn header":    {head[:20], "new", 0},
		"header alone":   {head, "<r 80x24>new", 60},
		"torn event":     {head + `[1,"o","` + long + `"]` + "\n" + `[2,"o","` + long, long + "<r 80x24>new", 60},
		"clock set back": {head + `[9000.5,"o","old"]` + "\n", "old<r 80x24>new", 9000.5},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "cast")
			must(t, os.WriteFile(path, []byte(c.before), 0o600))
			must(t, open(t, path, roomy).Output([]byte("new")))
			events := parse(t, path)
			if got := transcript(events); got != c.want || events[len(events)-1].time < c.notBefore {
				t.Errorf("got %.80q, ending with %v", got, events[len(events)-1])
			}
		})
	}
}

func TestOtherVersionsAreLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cast")
	must(t, os.WriteFile(path, []byte(`{"version":3}`+"\n"), 0o600))
	if _, err := Open(path, 80, 24, roomy); err == nil || !strings.Contains(err.Error(), "not an asciicast v2") {
		t.Errorf("got %v", err)
	}
}

// fill writes until the recording stops, and returns why.
func fill(w *Writer) (err error) {
	for err == nil {
		err = w.Output(bytes.Repeat([]byte("x"), 500))
	}
	return err
}

func TestStopsAtTheLimitForGood(t *testing.T) {
	const limit = 4000
	path := filepath.Join(t.TempDir(), "cast")
	w := open(t, path, limit)
	if err := fill(w); !errors.Is(err, ErrLimit) {
		t.Fatalf("got %v", err)
	}
	must(t, w.Output([]byte("late")))
	must(t, w.Close())
	must(t, open(t, path, limit).Output([]byte("later")))

	info, err := os.Stat(path)
	must(t, err)
	if got := transcript(parse(t, path)); info.Size() > limit || !strings.HasSuffix(got, "x<m recording stopped: size limit reached>") {
		t.Errorf("%d bytes: %q", info.Size(), got)
	}
}

func TestAFailedWriteLeavesWholeLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cast")
	w := open(t, path, roomy)
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2000, Max: usual.Max}))
	err := fill(w)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))

	want := strings.Repeat("x", 1500) + "<m recording stopped: the disk is full or failing>"
	if got := transcript(parse(t, path)); !errors.Is(err, syscall.EFBIG) || got != want {
		t.Errorf("got %v and %q", err, got)
	}
}

func TestExportOmitsAnUnfinishedLine(t *testing.T) {
	const whole = "{\"version\":2}\n[1,\"o\",\"a\"]\n"
	path := filepath.Join(t.TempDir(), "cast")
	must(t, os.WriteFile(path, []byte(whole+`[2,"o`), 0o600))
	var got strings.Builder
	must(t, Export(&got, path))
	if got.String() != whole {
		t.Errorf("got %q", got.String())
	}
}
