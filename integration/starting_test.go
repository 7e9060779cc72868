package integration

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// unstarted is an account in which no server runs yet, and a verb may start one.
func unstarted(t *testing.T) *harness.Server {
	t.Helper()
	server := harness.Prepare(t)
	server.Env = slices.DeleteFunc(server.Env, func(v string) bool { return strings.HasPrefix(v, "PANEMUX_NO_START=") })
	return server
}

func writeConfig(t *testing.T, server *harness.Server, text string) string {
	t.Helper()
	path := filepath.Join(server.Home, ".config", "panemux", "config.toml")
	harness.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestBarePanemuxStartsAServerThatOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	server := unstarted(t)
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer squatter.Close()
	server.Env = append(server.Env, "PANEMUX_HTTP="+squatter.Addr().String())
	writeConfig(t, server, `prefix = "C-b"`)

	term := server.Terminal(100, 24)
	term.Start(server.Command())
	term.Await(`^\$`)
	wantMatch(t, term.History(), squatter.Addr().String()+" is already in use, so the server runs without --http")
	term.Type("\x02d")
	term.Await(`status=0`)
	term.Tmux("respawn-pane", "-k", "cat")
	if all := server.List(); len(all) != 1 {
		t.Errorf("the sessions are %+v", all)
	}
}

func TestManyVerbsAtOnceStartOneServer(t *testing.T) {
	t.Parallel()
	server := unstarted(t)
	harness.Check(t, os.RemoveAll(server.StateDir))
	const verbs = 5
	// The pipe ends only if the server has let go of it.
	race := exec.Command("sh", "-c", fmt.Sprintf(`{ for i in $(seq %d); do "$0" new -d -- cat & done; wait; } 2>&1 | cat`, verbs), server.Binary)
	race.Env = server.Env
	wantMatch(t, harness.Output(t, race), fmt.Sprintf(`\A([0-9a-f]{12}\n){%d}\z`, verbs))
	log, err := os.ReadFile(filepath.Join(server.StateDir, "server.log"))
	harness.Check(t, err)
	if n := len(server.List()); n != verbs || strings.Count(string(log), "keeper connected") != 1 {
		t.Errorf("%d sessions, and the log is\n%s", n, log)
	}
}

func TestOnlyAVerbThatMakesASessionStartsAServer(t *testing.T) {
	t.Parallel()
	server := unstarted(t)
	wantMatch(t, server.Do(), "Usage: panemux")
	expectResult(t, server.Try("new", "--title", "x"), 125, "unknown flag --title")
	for _, args := range [][]string{{"attach", "x"}, {"new", "--no-start", "-d"}, {"list"}} {
		expectResult(t, server.Try(args...), 125, "no server is running")
	}

	term := server.Terminal(100, 24)
	term.Start(server.Command("attach", "--create", "work"))
	term.Await(`^\$`)
	server.Do("stop")
	term.Await(`connection lost; reconnecting`) // It has tried again, and found nobody.
	expectResult(t, server.Try("list"), 125, "no server is running")

	wantMatch(t, server.Do("serve", "--daemon"), `(?s)SSH: .*Log: .*server\.log`)
	expectResult(t, server.Try("serve", "--daemon"), 125, "another server is running")
	server.AwaitViewers("work", 1)
}

func TestAValueThatTheServerRefusesNamesItsLine(t *testing.T) {
	t.Parallel()
	server := unstarted(t)
	for _, line := range []string{
		`prefix = "Ctrl+b"`, `max-sessions = 0`, `shell = "/no/such"`, `shell = "nosuch"`, `workspace = "missing"`,
		`ssh-ciphers = ["rot13"]`, `proxy-listen = 80`, `public-url = "box"`,
	} {
		server.Env = slices.DeleteFunc(server.Env, func(v string) bool { return strings.HasPrefix(v, "PANEMUX_SHELL=") })
		path := writeConfig(t, server, "log-level = 'info'\n"+line)
		expectResult(t, server.Try("new", "-d"), 125, "^panemux: "+path+":2: "+strings.Fields(line)[0]+": .*\npanemux: the server did not start\n$")
	}
	expectResult(t, server.Try("serve", "--config", "absent.toml"), 125, "absent.toml: no such file")
}

func TestAHabitOrASlipSuggestsTheVerb(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	for typed, meant := range map[string]string{"ls": "list", "kill": "close ID", "rename": "modify ID --name NAME", "atach": "attach", "srve": "serve"} {
		expectResult(t, server.Try(typed, "x"), 125, "did you mean `panemux "+meant+"`")
	}
}
