package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// playCast returns what asciinema shows for a recording.
func playCast(t *testing.T, server *harness.Server, cast string) string {
	t.Helper()
	path := filepath.Join(server.Home, "played.cast")
	harness.Check(t, os.WriteFile(path, []byte(cast), 0o600))
	cmd := exec.Command(harness.Need(t, "asciinema"), "play", "--speed", "1000", path)
	cmd.Env, cmd.SysProcAttr = server.Env, &syscall.SysProcAttr{Setsid: true} // away from the terminal that runs the tests
	return harness.Output(t, cmd)
}

func TestAsciinemaPlaysARecordingThatSpansACrash(t *testing.T) {
	server := harness.Start(t)
	id := server.New("--record", "--size", "80x24", "--", "sh", "-c",
		`stty -echo; printf 'before \342'; read key; printf '\224\200\n'; read key; echo after`)
	server.Await(id, "before")
	server.Do("send", id, "hunter2\r", "--await", "\n")
	server.Do("modify", id, "--size", "100x30")
	server.Signal(syscall.SIGKILL)
	server.Start()
	server.Do("send", id, "\r")
	server.Do("await", id, "--exit")
	server.Do("close", id)

	cast := harness.Output(t, server.SSH("recording", id))
	if !strings.Contains(cast, `"width":80,"height":24`) || !strings.Contains(cast, `"r","100x30"`) || strings.Contains(cast, "hunter2") {
		t.Errorf("the recording is:\n%s", cast)
	}
	if got := playCast(t, server, cast); got != "before ─\r\nafter\r\n" {
		t.Errorf("asciinema shows %q", got)
	}
}

func TestARecordingStopsAtItsLimitAndTheSessionGoesOn(t *testing.T) {
	harness.Bulky(t)
	server := harness.Start(t, "--recording-limit", "1")
	id := server.New("--record", "--", "sh", "-c", "seq 200000; echo finished")
	server.Do("await", id, "--exit")
	server.Await(id, "finished")

	for range 2 {
		if info := server.Info(id); info.Recording || !info.Recorded {
			t.Errorf("the session is %+v", info)
		}
		server.Signal(syscall.SIGTERM)
		server.Start()
	}
	cast := server.Do("recording", id)
	if len(cast) > 1<<20 || !strings.HasSuffix(cast, `"recording stopped: size limit reached"]`+"\n") {
		t.Errorf("%d bytes, ending in %q", len(cast), cast[len(cast)-100:])
	}
	if got := playCast(t, server, cast); !strings.HasPrefix(got, "1\r\n2\r\n") || strings.Contains(got, "stopped") {
		t.Errorf("asciinema shows %.50q", got)
	}
}

func TestARecordingMarksWhatNoServerSaw(t *testing.T) {
	server := harness.Start(t)
	id := server.New("--record", "--", "sh", "-c", "echo before; "+waitForGo+"; seq 200000; echo >printed; read x; echo after")
	server.Await(id, "before")
	server.Signal(syscall.SIGTERM)
	writeHomeFile(t, server, "go", "")
	readHomeFile(t, server, "printed")
	server.Start()
	server.Do("send", id, "\r")
	server.Do("await", id, "--exit")

	cast := server.Do("recording", id)
	_, marker, _ := strings.Cut(cast, `"m","gap: `)
	var lost int64
	_, err := fmt.Sscanf(marker, "%d bytes", &lost)
	played := playCast(t, server, cast)
	if info := server.Info(id); err != nil || int64(len(played))+lost != info.Offset || !info.Recording {
		t.Errorf("%d bytes are played, and %d marked as lost (%v), of %+v", len(played), lost, err, info)
	}
}

func TestAMissingRecordingIsExplained(t *testing.T) {
	server := harness.Start(t)
	for ref, want := range map[string]string{server.New("--no-archive"): "new --record", "../token": "no such session"} {
		if got := server.Try("recording", ref); got.Status != 125 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: %+v", ref, got)
		}
	}
}
