package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

func writeHomeFile(t *testing.T, server *harness.Server, name, content string) {
	t.Helper()
	harness.Check(t, os.WriteFile(filepath.Join(server.Home, name), []byte(content), 0o600))
}

// readHomeFile waits for a file that ends a line.
func readHomeFile(t *testing.T, server *harness.Server, name string) (content string) {
	t.Helper()
	harness.Eventually(t, func() error {
		data, err := os.ReadFile(filepath.Join(server.Home, name))
		if content = string(data); !strings.HasSuffix(content, "\n") {
			return fmt.Errorf("%s holds %q: %w", name, content, err)
		}
		return nil
	})
	return content
}

func readPID(t *testing.T, server *harness.Server, name string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(readHomeFile(t, server, name)))
	harness.Check(t, err)
	return pid
}

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if harness.Alive(pid) {
			return fmt.Errorf("process %d is alive", pid)
		}
		return nil
	})
}

// waitForGo is shell code that waits until the test writes the file "go".
const waitForGo = "until [ -e go ]; do sleep 0.02; done"

func TestSessionSurvivesTheServer(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t)
			id := server.New("--name", "before")
			server.Do("send", id, `x=kept; seq 90000; printf '\e[?1000h\e[1;32mgreen\e]2;a title\a\n'`, "--enter", "--await", `^green\n\$ `)
			server.Do("modify", id, "--name", "after", "--size", "100x30")
			server.Do("send", id, "echo resized", "--enter", "--await", `^resized\n\$ `)
			info, history := server.Info(id), server.Do("capture", id, "--history", "--ansi")

			server.Signal(signal)
			server.Start()
			if got := server.Do("capture", "after", "--history", "--ansi"); got != history {
				t.Errorf("the history ended\n%q\nand now ends\n%q", history[len(history)-200:], got[max(0, len(got)-200):])
			}
			now := server.Info(id)
			if now.PID != info.PID || now.Offset != info.Offset || now.Title != "a title" || !now.SizePinned || now.Cols != 100 {
				t.Errorf("the session was %+v and is %+v", info, now)
			}
			viewer := harness.Open(t, server.Dial(), 100, 30, "attach", id)
			viewer.Await("\x1b[?1000h")
			viewer.Type("echo $x\r")
			viewer.Await("kept\r\n")
		})
	}
}

func TestExactViewerSurvivesFiftyKills(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "bash", "-c", `n=0; until [ -e stop ]; do for _ in {1..20}; do echo $((++n)); done; sleep 0.01; done; echo $n >count`)
	random := rand.New(rand.NewPCG(4, 50))
	var got strings.Builder
	resume := []string{"--since=0"}
	view := func() *harness.Stream {
		return harness.Open(t, server.Dial(), 0, 0, append([]string{"attach", id, "--exact"}, resume...)...)
	}
	for range 50 {
		viewer, pid := view(), server.PID()
		time.AfterFunc(time.Duration(random.IntN(60_000))*time.Microsecond, func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
		for viewer.Step() {
			if viewer.Offset > 0 {
				resume = viewer.Resume()
			}
		}
		got.Write(viewer.Output.Bytes())
		server.Signal(syscall.SIGKILL)
		server.Start()
	}
	writeHomeFile(t, server, "stop", "")
	viewer := view()
	if exit := viewer.Finish(); exit.Status != 0 || viewer.Stderr != "" {
		t.Errorf("the viewer ended with %+v %q", exit, viewer.Stderr)
	}
	got.Write(viewer.Output.Bytes())
	if want := numberedLines(1, readPID(t, server, "count"), "\r\n"); got.String() != want {
		t.Errorf("got %d bytes, which are not the %d that were printed", got.Len(), len(want))
	}
}

func TestProgramsGoOnWhileNoServerIsUp(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", `printf '\033[?1000h'; `+waitForGo+"; seq 500000; exit 9")
	harness.Open(t, server.Dial(), 0, 0, "attach", id).Await("\x1b[?1000h")
	pid := server.Info(id).PID
	server.Signal(syscall.SIGTERM)
	writeHomeFile(t, server, "go", "")
	awaitDeath(t, pid)

	// The second start finds it on disk, the keeper having left.
	for range 2 {
		server.Start()
		if result := server.Try("await", id, "--exit"); result.Status != 9 {
			t.Errorf("await --exit gave %+v", result)
		}
		wantMatch(t, server.Do("capture", id), `^499999\n500000$`)
		result := server.Try("attach", id, "--exact", "--since", "0")
		if result.Stdout != "\x1b[?1000h"+numberedLines(1, 500000, "\r\n") {
			t.Errorf("resuming from 0 gave %d bytes and %q", len(result.Stdout), result.Stderr)
		}
		server.Signal(syscall.SIGTERM)
		awaitDeath(t, server.KeeperPID())
	}
}

func TestSessionsSurviveTheKeeper(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	server.Do("send", id, "x=kept; echo set", "--enter", "--await", "^set")

	keeper := server.KeeperPID()
	harness.Check(t, syscall.Kill(keeper, syscall.SIGTERM))
	server.New("--", "true")
	if server.KeeperPID() != keeper {
		t.Error("SIGTERM ended a keeper that had a running session")
	}
	harness.Check(t, syscall.Kill(keeper, syscall.SIGKILL))
	harness.Eventually(t, func() error {
		if !strings.Contains(server.Log(), "keeper took over") {
			return fmt.Errorf("no keeper has replaced %d", keeper)
		}
		return nil
	})
	server.Signal(syscall.SIGKILL)
	server.Start()
	server.Do("send", id, "echo $x", "--enter", "--await", "^kept")
	server.Do("send", id, "exit", "--enter")
	server.Try("await", id, "--exit")
	if info := server.Info(id); info.State != sessions.Exited {
		t.Errorf("the new keeper missed the exit: %+v", info)
	}
}

// reboot ends the server, the keeper and every program, with no warning, and starts the server again.
func reboot(t *testing.T, server *harness.Server) {
	t.Helper()
	running, keeper := server.List(), server.KeeperPID()
	harness.Check(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
	harness.Check(t, syscall.Kill(keeper, syscall.SIGKILL))
	server.Signal(syscall.SIGKILL)
	for _, session := range running {
		awaitDeath(t, session.PID)
	}
	server.Start()
}

func TestRebootLeavesSessionsListedAsExited(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "echo ran >>runs; cd /usr; echo last words; exec sleep 1000")
	server.Await(id, "last words")
	server.Do("modify", id, "--name", "work")
	term := server.Terminal(120, 40)
	term.Start(server.Command("attach", id))
	term.Await("last words")
	term.Type("never saved")
	term.Await("never saved")
	reboot(t, server)
	if info := server.Info("work"); info.State != sessions.Exited || info.ExitCode != nil || info.Dir != "/usr" {
		t.Errorf("after a reboot the session is %+v", info)
	}
	wantMatch(t, server.Do("capture", id), "last words")
	wantMatch(t, server.Try("attach", id).Stderr, "status was lost")
	term.Await("status was lost")
	viewer := harness.Open(t, server.Dial(), 80, 24, "attach", "work", "--create")
	viewer.Await("$")
	if runs := readHomeFile(t, server, "runs"); runs != "ran\n" || len(server.List()) != 1 {
		t.Errorf("the runs are %q, and the sessions %+v", runs, server.List())
	}
}

func TestUpgradeUnderVim(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	server.Binary = filepath.Join(server.Home, "panemux")
	harness.Output(t, exec.Command("cp", harness.Binary, server.Binary))
	server.Start()
	term := server.Terminal(80, 24)
	term.Start(server.Command("new", "--name", "edit", "--", harness.Need(t, "vim"), "--clean", "notes"))
	term.Await(`notes`)
	term.Type("ibefore")
	term.Await(`^before`)

	harness.Check(t, harness.Build(server.Binary+".new", "-ldflags=-X main.version=second"))
	harness.Check(t, os.Rename(server.Binary+".new", server.Binary))
	server.Signal(syscall.SIGTERM)
	term.Await(`server shutdown; reconnecting`)
	term.Type(" during")
	server.Start()
	wantMatch(t, server.Banner, `panemux second`)
	term.Await(`^before during$`)
	awaitSameScreen(t, server, "edit", term)
	term.Enter(" after\x1b:wq")
	term.Await(`status=0`)
	awaitFormat(t, term, tmuxModes, cleanModes)
	if notes := readHomeFile(t, server, "notes"); notes != "before during after\n" {
		t.Errorf("vim wrote %q", notes)
	}
	server.Await(server.New("--", "echo", "a new one"), "a new one")
}

func TestAttachByURLReconnectsUntilTheUserGivesUp(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", `printf '\033[?1000h'; seq 100; `+waitForGo+"; seq 101 200; touch done; exec cat")
	term := server.Terminal(80, 24)
	term.Start(server.Command("attach", "--url", server.URL, id))
	term.Await(`^100$`)

	server.Signal(syscall.SIGKILL)
	term.Await(`connection lost; reconnecting`)
	writeHomeFile(t, server, "go", "")
	server.StartAgain()
	term.Await(`^200$`)
	awaitSameScreen(t, server, id, term)
	wantOnce(t, term.History(), "\n"+numberedLines(1, 200, "\n"))

	server.Signal(syscall.SIGKILL)
	term.Await(`reconnecting`)
	term.Type("\x03")
	term.Await(`gave up.*\nstatus=125`)
	awaitFormat(t, term, tmuxModes, cleanModes)
}

func TestShutdownTellsEveryViewerAndWaitsForNone(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "sh", "-c", "stty raw -echo; exec yes")
	client := server.Dial()
	stalled := harness.Open(t, client, 0, 0, "attach", id, "--exact")
	stalled.Await("y")
	go func() { _, _ = stalled.Write(make([]byte, 4<<20)) }() // Nothing reads it; the shutdown ends it.
	waiting := []*harness.Stream{harness.Open(t, client, 0, 0, "events", "--snapshot"), harness.Open(t, client, 80, 24, "new")}
	waiting[0].Await("snapshot")
	waiting[1].Await("$")

	server.Signal(syscall.SIGTERM)
	for _, stream := range waiting {
		if exit := stream.Finish(); exit.Code != 1001 || exit.Reason != "server shutdown" {
			t.Errorf("a stream ended with %+v", exit)
		}
	}
}

func TestClosingLeavesNoProcess(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	stubborn := func(name string) (id string, pids []int) {
		id = server.New("--", "bash", "-mc", `trap '' HUP TERM; sleep 1000 & echo $! >$0.job; setsid -w sh -c "echo \$\$ >$0.apart; exec sleep 1000" & (sleep 1000 & echo $! >$0.orphan); wait`, name)
		return id, []int{server.Info(id).PID, readPID(t, server, name+".job"), readPID(t, server, name+".apart"), readPID(t, server, name+".orphan")}
	}
	id, closed := stubborn("closed")
	_, stopped := stubborn("stopped")
	server.Do("close", id)
	if slices.ContainsFunc(closed, harness.Alive) || !harness.Alive(stopped[0]) {
		t.Errorf("close left some of %v, or ended %d", closed, stopped[0])
	}
	server.Do("stop", "--close-sessions")
	for _, pid := range append(stopped, server.KeeperPID(), server.PID()) {
		awaitDeath(t, pid)
	}
	server.Signal(0)
	server.Start()
	if infos := server.List(); len(infos) != 0 {
		t.Errorf("the next server has %+v", infos)
	}
}
