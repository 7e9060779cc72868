package integration

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestFrozenViewerDelaysNobodyAndWakesToTheTrueScreen(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	awake, frozen := server.Terminal(80, 24), server.Terminal(80, 24)
	awake.Start(server.SSH("-t", "attach", id))
	ssh := server.SSH("-t", "attach", id)
	// Under a shell of its own, so that the interactive one does not take the terminal back.
	ssh.Args = append([]string{"sh", "-c", `sh -c 'echo $$ >pid; exec "$@"' sh "$@"; exit`, "sh"}, ssh.Args...)
	frozen.Start(ssh)
	server.AwaitViewers(id, 2)
	pid := readPID(t, server, "pid")
	harness.Check(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()

	awake.Enter("seq 700000")
	awake.Await(`^700000\n\$$`)
	server.Do("list")
	harness.Check(t, syscall.Kill(pid, syscall.SIGCONT))
	awaitSameScreen(t, server, id, frozen)
	harness.Eventually(t, func() error {
		if history := frozen.History(); strings.Count(history, "lines skipped]") != 1 || !strings.Contains(history, numberedLines(699000, 700000, "\n")) {
			return fmt.Errorf("the scrollback lacks one marker and the last lines:\n%.300s", history)
		}
		return nil
	})
}

func TestStalledViewerIsSentLittleAndCanBeKicked(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	stalled := harness.Open(t, server.Dial(), 80, 24, "attach", id)
	// Enough for a MARK to have gone back, after which the server waits for them.
	stalled.Type("seq 20000\r")
	stalled.Await("20000\r\n")
	stalled.Await("\n19999")
	before := stalled.Output.Len()

	server.Do("send", id, "seq 600000", "--enter", "--await", `\n600000`)
	server.Do("kick", id)
	server.AwaitViewers(id, 0)
	if exit := stalled.Finish(); exit.Code != 4002 {
		t.Errorf("the viewer ended with %+v", exit)
	}
	if sent := stalled.Output.Len() - before; sent > 1200<<10 {
		t.Errorf("%d bytes were in flight to a viewer that acknowledged none", sent)
	}
}

func TestBurstIsNeverSkipped(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "stty -echo; echo ready; read x; seq 130000; echo end; read x")
	viewer := harness.Open(t, server.Dial(), 120, 40, "attach", id)
	viewer.Await("ready")
	// The whole burst, just under 1 MiB, is written while the viewer reads nothing.
	server.Do("send", id, "--key", "Enter", "--await", "^end")
	viewer.Await("end")
	if !strings.Contains(viewer.Output.String(), numberedLines(1, 130000, "\r\n")) {
		t.Error("lines of the burst are missing")
	}
}

func TestFloodInOneOfTwentyTerminalsStallsNoOther(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	client := server.Dial()
	flood := harness.Open(t, client, 80, 24, "new")
	flood.Type("yes\r")
	flood.Await("y\r\ny")
	for i := range 19 {
		other := harness.Open(t, client, 80, 24, "new", "--", "cat")
		other.Type(fmt.Sprint("typed in ", i))
		other.Await(fmt.Sprint("typed in ", i))
	}
	flood.Type("\x03")
	flood.Await("^C")
	flood.Type("echo stop''ped\r")
	flood.Await("stopped")
}

func TestHugePasteIntoAnEchoingProgram(t *testing.T) {
	harness.Bulky(t)
	paste := make([]byte, 10<<20)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range paste {
		paste[i] = byte(' ' + random.IntN(95))
	}
	eachDoor(t, func(t *testing.T, server *harness.Server, door verbDoor) {
		id := server.New("--", "sh", "-c", fmt.Sprintf("stty raw -echo; echo ready; head -c %d | tee /dev/tty | sha256sum >sum", len(paste)))
		server.Await(id, "ready")
		attach := door("attach", id)
		attach.Stdin = bytes.NewReader(paste)
		echo, err := attach.StdoutPipe()
		harness.Check(t, err)
		harness.Background(t, attach)
		// How long it takes depends on the machine, so only a stall is a fault.
		stall := time.AfterFunc(harness.Patience, func() { _ = attach.Process.Kill() })
		defer stall.Stop()
		for ; err == nil; stall.Reset(harness.Patience) {
			_, err = io.CopyN(io.Discard, echo, 64<<10)
		}
		harness.Check(t, attach.Wait())
		if got, want := readHomeFile(t, server, "sum"), fmt.Sprintf("%x  -\n", sha256.Sum256(paste)); got != want {
			t.Errorf("the checksum is %q, want %q", got, want)
		}
	})
}

func TestCharacterSplitAcrossAnAttach(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", `stty -echo; printf 'a\342'; read x; printf '\224\200b\n\377\nend'; read x`)
	server.Await(id, "^a")
	term := server.Terminal(80, 24)
	term.Start(server.SSH("-t", "attach", id))
	term.Await(`\Aa\z`)
	term.Enter("")
	term.Await(`\Aa─b\n.?\nend\z`)
}

func TestLateViewerGetsEveryModeAndNoQuery(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	modes := []string{"\x1b[?1049h", "\x1b[?1003h", "\x1b[?1006h", "\x1b[?2004h", "\x1b[?1004h", "\x1b[?25l", "\x1b[?1h", "\x1b=", "\x1b[>4;2m"}
	id := server.New("--", "sh", "-c", `stty -echo; printf '%s\033[>1u\033[c\033[6n\a\033]52;c;aGk=\a' "$0"; seq 400000; echo end; exec sleep 1000`, strings.Join(modes, ""))
	server.Await(id, "^end")
	viewer := harness.Open(t, server.Dial(), 120, 40, "attach", id)
	viewer.Await("end")
	paint := viewer.Output.String()
	for _, mode := range modes {
		if !strings.Contains(paint, mode) {
			t.Errorf("the paint lacks %q: %q", mode, paint)
		}
	}
	wantMatch(t, paint, `\x1b\[[>=]1(;1)?u`)
	for _, never := range []string{"\x1b[c", "\x1b[6n", "\a", "\x1b]52"} {
		if strings.Contains(paint, never) {
			t.Errorf("the paint has %q", never)
		}
	}
}

func TestProgramsAreToldTheTypistsColours(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "bash", "-c", `stty -echo; while read -r; do printf '\033]11;?\a'; read -rn 23 a; read -rn 1; echo "${a:5}"; done`)
	client := server.Dial()
	told := harness.Open(t, client, 80, 24, "attach", id, "--colors=#000000,#fdf6e3")
	told.Type("\r")
	told.Await("rgb:fdfd/f6f6/e3e3")

	asked := harness.Open(t, client, 80, 24, "attach", id)
	asked.Await("rgb:")
	asked.Type("x")
	asked.Await("\x1b]11;?")
	asked.Type("\x1b]10;rgb:ffff/ffff/ffff\x1b\\\x1b]11;rgb:1212/3434/5656\a\r")
	asked.Await("rgb:1212/3434/5656")
}

func TestLiveViewerResumesWithNothingLostOrDoubled(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--size", "80x24", "--", "sh", "-c", "stty -echo; echo ready; while read from to; do seq $from $to; done")
	server.Await(id, "ready")
	var shown bytes.Buffer
	var resume []string
	for round, away := range [][]string{nil, nil, {"modify", id, "--size", "80x30"}, {"modify", id, "--size", "80x24"}, {"stop"}} {
		from := round * 200
		server.Do("send", id, fmt.Sprintf("%d %d\n", from+1, from+100), "--await", fmt.Sprintf("^%d$", from+100))
		if away != nil {
			server.Do(away...)
		}
		if slices.Contains(away, "stop") {
			server.Signal(0)
			server.Start()
		}
		viewer := harness.Open(t, server.Dial(), 80, 24, append([]string{"attach", id}, resume...)...)
		viewer.Type(fmt.Sprintf("%d %d\r", from+101, from+200))
		for end := int64(len("ready\r\n" + numberedLines(1, from+200, "\r\n"))); viewer.Offset < end; {
			if !viewer.Step() {
				t.Fatalf("the viewer ended: %+v %s", viewer.Exit, viewer.Stderr)
			}
		}
		shown.Write(viewer.Output.Bytes())
		resume = viewer.Resume()
		viewer.Close()
	}

	// tmux judges what a terminal makes of all that was sent.
	writeHomeFile(t, server, "shown", shown.String())
	term := server.Terminal(80, 24)
	term.Enter("cat shown")
	term.Await(`^1000$`)
	wantOnce(t, term.History(), "\nready\n"+numberedLines(1, 1000, "\n"))
}
