package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

const (
	witnessCols, witnessRows = 120, 10
	keyInterval              = 40 * time.Millisecond
	replayEnding             = "THE-REPLAY-HAS-ENDED"

	// witnessScript prints numbered lines until there is a file NAME.stop, and keeps what is typed in NAME.keys.
	// Its history holds all that it prints in six minutes.
	witnessScript = `stty -echo -icanon; mkfifo "$0.idle"; : >"$0.keys"
		{ n=0; until [ -e "$0.stop" ]; do echo "line $((++n))"; read -t 0.04 <>"$0.idle"; done; echo "lines: $n."; } &
		exec cat >>"$0.keys"`
)

var (
	lineCount   = regexp.MustCompile(`lines: (\d+)\.`)
	keysInDoubt = regexp.MustCompile(`may not have (arrived|reached|had them all)|Nothing was sent|Not sent`)
)

// A Witness is a person at a terminal, who types numbered keys into a session that prints numbered lines, and judges what comes of both.
// When their client exits they take it that their last keys may be lost, and attach again in a new terminal.
type Witness struct {
	t       testing.TB
	machine *Server
	name    string
	stop    context.CancelFunc
	workers sync.WaitGroup

	judged, judgedKey int // how many arrivals CatchUp has seen, and the last of them

	mu       sync.Mutex
	keyboard *os.File // nil while no session is in sight
	typed    int
	shown    [][]byte // to each terminal that has shown the session
	read     int      // how much of the last of those CatchUp has seen
	exits    int      // since the last CatchUp
	ending   []byte   // of the last terminal that never showed it
}

// A Testimony is what a witness has been through since they last caught up.
type Testimony struct {
	Lost   int  // keys
	Warned bool // by a message, that keys may be lost
	Exits  int  // of their client
}

// NewWitness starts a session of this name on machine. Attach makes a client that shows it, by any way.
func NewWitness(t testing.TB, machine *Server, name string, attach func() *exec.Cmd) *Witness {
	t.Helper()
	w := &Witness{t: t, machine: machine, name: name}
	machine.New("--name", name, "--size", fmt.Sprintf("%dx%d", witnessCols, witnessRows), "--", "bash", "-c", witnessScript, w.file(""))
	ctx, stop := context.WithCancel(context.Background())
	w.stop = stop
	w.workers.Go(func() { w.typeKeys(ctx) })
	w.workers.Go(func() {
		for ctx.Err() == nil {
			w.sit(ctx, attach())
			time.Sleep(250 * time.Millisecond) // before they try again
		}
	})
	t.Cleanup(w.leave)
	return w
}

func (w *Witness) file(suffix string) string { return filepath.Join(w.machine.Home, w.name+suffix) }

func (w *Witness) leave() {
	w.stop()
	w.workers.Wait()
}

func (w *Witness) typeKeys(ctx context.Context) {
	for ticks := time.Tick(keyInterval); ctx.Err() == nil; <-ticks {
		w.mu.Lock()
		keyboard, key := w.keyboard, w.typed+1
		if keyboard != nil {
			w.typed = key
		}
		w.mu.Unlock()
		if keyboard != nil {
			fmt.Fprintf(keyboard, "<%d>", key) // It fails if the client has exited, and is then a lost key.
		}
	}
}

// sit runs one client in a terminal of its own.
func (w *Witness) sit(ctx context.Context, client *exec.Cmd) {
	terminal, err := pty.StartWithSize(client, &pty.Winsize{Cols: witnessCols, Rows: witnessRows})
	if err != nil {
		w.t.Error(err)
		return
	}
	defer terminal.Close()
	defer client.Wait() //nolint:errcheck // Any exit is one.
	defer context.AfterFunc(ctx, func() { _ = client.Process.Kill() })()
	var shown []byte
	for buffer := make([]byte, 32<<10); err == nil; {
		var n int
		n, err = terminal.Read(buffer)
		shown = append(shown, buffer[:max(n, 0)]...)
		w.mu.Lock()
		if w.keyboard == nil && bytes.Contains(shown, []byte("line ")) {
			w.keyboard, w.shown, w.read = terminal, append(w.shown, nil), 0
		}
		switch {
		case w.keyboard == nil:
			w.ending = shown
		case err != nil:
			w.keyboard = nil
			w.exits++
			fallthrough
		default:
			w.shown[len(w.shown)-1] = shown
		}
		w.mu.Unlock()
	}
}

// lastShown is what the latest terminal that has shown the session was sent.
func (w *Witness) lastShown() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.shown) == 0 {
		return nil
	}
	return w.shown[len(w.shown)-1]
}

func (w *Witness) stuck(what string) error {
	shown := w.lastShown()
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Errorf("%s: %s; the terminal ends %q, and a client that failed said %q", w.name, what, shown[max(0, len(shown)-400):], w.ending)
}

// arrivals returns the keys that the program has had.
func (w *Witness) arrivals() (keys []int) {
	text, _ := os.ReadFile(w.file(".keys")) // The session may have yet to make it.
	for key := range strings.SplitAfterSeq(string(text[:bytes.LastIndexByte(text, '>')+1]), ">") {
		if number, err := strconv.Atoi(strings.Trim(key, "<>")); err == nil {
			keys = append(keys, number)
		} else if key != "" {
			w.t.Fatalf("%s: the program has had %q, which nobody typed", w.name, key)
		}
	}
	return keys
}

// CatchUp waits until keys arrive and lines are shown again. It fails the test if any key has come twice or out of turn,
// or has been lost with no word of that.
func (w *Witness) CatchUp() (since Testimony) {
	w.t.Helper()
	w.mu.Lock()
	typed := w.typed
	w.mu.Unlock()
	var keys []int
	Eventually(w.t, func() error {
		if keys = w.arrivals(); len(keys) == 0 || keys[len(keys)-1] <= typed {
			return w.stuck(fmt.Sprintf("no key after %d has arrived", typed))
		}
		return nil
	})
	before := len(w.lastShown())
	Eventually(w.t, func() error {
		if shown := w.lastShown(); !bytes.Contains(shown[min(before, len(shown)):], []byte("line ")) {
			return w.stuck("no more lines are shown")
		}
		return nil
	})

	w.mu.Lock()
	shown := w.shown[len(w.shown)-1]
	since.Warned, since.Exits = keysInDoubt.Match(shown[w.read:]), w.exits
	w.read, w.exits = len(shown), 0
	w.mu.Unlock()
	for _, key := range keys[w.judged:] {
		if key <= w.judgedKey {
			w.t.Fatalf("%s: key %d has arrived after key %d", w.name, key, w.judgedKey)
		}
		since.Lost += key - w.judgedKey - 1
		w.judgedKey = key
	}
	if since.Lost > 0 && !since.Warned && since.Exits == 0 {
		w.t.Fatalf("%s: %d keys are lost, and nothing has said so; these have arrived: %v", w.name, since.Lost, keys[max(w.judged-1, 0):])
	}
	w.judged = len(keys)
	return since
}

// Finish stops the lines, and has tmux show what each terminal was sent. It fails the test unless each has every line so far, once.
func (w *Witness) Finish() {
	w.t.Helper()
	w.CatchUp()
	Check(w.t, os.WriteFile(w.file(".stop"), nil, 0o600))
	var ending [][]byte
	Eventually(w.t, func() error {
		if ending = lineCount.FindSubmatch(w.lastShown()); ending == nil {
			return w.stuck("the last line is not shown")
		}
		return nil
	})
	w.leave()
	for i, shown := range w.shown {
		rows := w.replay(shown)
		if i < len(w.shown)-1 { // It was cut short, so its screen may have a notice or half a line.
			rows = rows[:max(0, len(rows)-witnessRows-1)]
		} else if last := len(rows) - 1; last < 0 || rows[last] != string(ending[0]) || strconv.Itoa(last) != string(ending[1]) {
			w.t.Errorf("%s: the last terminal has %d rows, for %q", w.name, len(rows), ending[0])
		} else {
			rows = rows[:last]
		}
		for n, row := range rows {
			if row != fmt.Sprint("line ", n+1) {
				w.t.Fatalf("%s: terminal %d should have line %d amid %q", w.name, i+1, n+1, rows[max(0, n-3):min(len(rows), n+4)])
			}
		}
	}
}

// replay returns the rows with text, in the history and on the screen of a terminal that is sent shown.
func (w *Witness) replay(shown []byte) (rows []string) {
	w.t.Helper()
	Check(w.t, os.WriteFile(w.file(".shown"), slices.Concat(shown, []byte("\x18\x1b]2;"+replayEnding+"\a")), 0o600))
	term := w.machine.Terminal(witnessCols, witnessRows)
	term.Tmux("new-window", "stty raw -echo; cat "+w.file(".shown")+"; exec cat >/dev/null")
	Eventually(w.t, func() error {
		if title := term.Format("#{pane_title}"); title != replayEnding {
			return fmt.Errorf("the title is %q", title)
		}
		return nil
	})
	return slices.DeleteFunc(strings.Split(term.History(), "\n"), func(row string) bool { return row == "" })
}
