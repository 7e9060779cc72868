package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/sessions"
)

func TestNewIfMissing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	race := exec.Command("sh", "-c", `for i in 1 2 3 4; do "$0" new -d --if-missing --name job -- cat & done | sort -u`, server.Binary)
	race.Env = server.Env
	first := strings.TrimSpace(harness.Output(t, race))
	if first != server.Info("job").ID {
		t.Fatalf("callers who came together got %q", first)
	}
	expectResult(t, server.Try("new", "-d", "--if-missing", "--name", "job", "--sandbox"), 125, "not in the sandbox")
	expectResult(t, server.Try("new", "-d", "--if-missing"), 125, "needs --name")
	if server.New("--if-missing", "--name", first[:6]) == first {
		t.Error("a name was taken for the start of an id")
	}

	server.Do("send", "job", "--key", "C-d")
	server.Do("await", "job", "--exit")
	if second := server.New("--if-missing", "--name", "job", "--", "sleep", "1000"); second == first || server.Info("job").Command != "sleep 1000" {
		t.Errorf("after the exit, the sessions are %+v", server.List())
	}
}

func TestAttachCreateTakesADirectoryAndAProgram(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	for _, dir := range []string{"first", "second"} { // The second replaces the first, which has exited.
		harness.Check(t, os.Mkdir(filepath.Join(server.Home, dir), 0o700))
		result := server.Try("attach", "--create", "job", "--cwd", dir, "--", "sh", "-c", "echo in $PWD; exit 7")
		expectResult(t, result, 7, "in .*/"+dir)
	}
	expectResult(t, server.Try("attach", "job", "--", "vim"), 125, "need --create")
}

func TestCloseExitedSparesTheRunning(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	running := server.New("--", "cat")
	server.Do("await", server.New("--", "true"), "--exit")
	expectResult(t, server.Try("close"), 125, "either ids or --exited")
	expectResult(t, server.Try("close", "--exited", running), 125, "either ids or --exited")
	watcher := server.Command("--url", server.URL, "close", "--exited")
	watcher.Env = append(watcher.Env, "PANEMUX_TOKEN="+strings.TrimSpace(server.Do("token", "add", "wall", "--role=watcher")))
	expectResult(t, harness.Run(t, watcher), 125, "a watcher may only watch")
	server.Do("close", "--exited")
	if all := server.List(); len(all) != 1 || all[0].ID != running {
		t.Errorf("the sessions are %+v", all)
	}
}

func TestARecordingBegunMidFlowMissesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--size", "80x5", "--", "sh", "-c", `i=0; until [ -e stop ]; do i=$((i+1)); echo "<$i>"; sleep 0.001; done; echo still; read key; echo "<$((i+1))>"`)
	server.Await(id, `<\d\d+>`)
	server.Do("modify", id, "--record")
	server.Do("modify", id, "--record")
	harness.Check(t, os.WriteFile(filepath.Join(server.Home, "stop"), nil, 0o600))
	server.Await(id, "still")
	server.Signal(syscall.SIGKILL)
	server.Start()
	server.Do("send", id, "\r")
	server.Do("await", id, "--exit")

	shown := regexp.MustCompile(`<(\d+)>`).FindAllStringSubmatch(playCast(t, server, server.Do("recording", id)), -1)
	first, _ := strconv.Atoi(shown[0][1])
	for i, line := range shown {
		if line[1] != strconv.Itoa(first+i) {
			t.Fatalf("the recording shows %v", shown)
		}
	}
	if last := shown[len(shown)-1][0]; first == 1 || !strings.HasSuffix(server.Do("capture", id), last+"\n") {
		t.Errorf("the recording runs from %d to %s", first, last)
	}
	expectResult(t, server.Try("modify", id, "--record"), 125, "has exited")
}

func TestANamedShare(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New("--", "cat")
	expectResult(t, server.Try("share", id, "--name", "a\x1b[2J"), 125, "a name is up to")
	var share struct{ URL string }
	harness.Check(t, json.Unmarshal([]byte(server.Do("share", id, "--name", "owner", "--json")), &share))
	server.Do("share", id, "--name", "bob")
	term := server.Terminal(80, 24)
	term.Start(server.Command("--url", share.URL, "attach", id))
	server.AwaitViewers(id, 1)
	if name := server.Info(id).Viewers[0].Name; name != "guest-owner" {
		t.Errorf("the guest is called %q", name)
	}
	server.Do("revoke", "owner")
	term.Await(`status=125`)
	wantMatch(t, server.Do("shares"), `\AID .*\n.* bob\n\z`)
}

func TestCaptureSaysWhatTheScreenIsDoing(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	id := server.New()
	stateAt := func(command, text string) (state sessions.ScreenState) {
		server.Do("send", id, command, "--enter", "--await", text)
		harness.Check(t, json.Unmarshal([]byte(server.Do("capture", id, "--json")), &state))
		return state
	}
	if s := stateAt(`clear; read -sp Pass''word:`, "Password:"); !s.PasswordPrompt || s.AlternateScreen || s.Cursor.Col != 9 || s.Cursor.Row != 0 || !s.Cursor.Visible {
		t.Errorf("at a password: %+v", s)
	}
	server.Do("send", id, "\r", "--await", `\$`)
	if s := stateAt(`printf '\e[?1049h\e[?25l\e[3Hfu''ll'; cat`, "full"); s.PasswordPrompt || !s.AlternateScreen || s.Cursor.Col != 4 || s.Cursor.Row != 2 || s.Cursor.Visible {
		t.Errorf("in a full-screen program: %+v", s)
	}
}

func TestADotIsTheCallersOwnSession(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	server.New()
	id := server.New("--", "sh", "-c", `"$0" modify . --name mine --record && "$0" recording . >/dev/null`, server.Binary)
	expectResult(t, server.Try("await", id, "--exit"), 0, "")
	if got := server.Info("mine").ID; got != id {
		t.Errorf("%s renamed %s", id, got)
	}
	expectResult(t, server.Try("capture", "."), 125, "only for a panemux that runs inside one")
}
