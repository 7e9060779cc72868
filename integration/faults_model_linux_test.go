package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

// A fate is what the server has reported of a session or a credential.
type fate int

const (
	made    fate = iota
	inDoubt      // its end was asked for, and the request failed
	ended
	lapsed // it is gone, though nobody was told so; a removal that was not saved may be undone
)

// A promise is a session or a credential that the server reported made.
type promise struct {
	fate    fate
	end     []string    // the verb that ends it
	session string      // its id, if it is a session
	lasting bool        // the session's program never exits
	works   func() bool // for a credential
}

// An action is a verb, and what follows from its success.
type action struct {
	args      []string
	succeeded func(stdout string)
}

// promises are what a server under faults must stand by.
type promises struct {
	*faultRig
	all   []*promise
	names int
	host  string // the session that is shared; it is never closed
}

func (ps *promises) pick(random *rand.Rand) action {
	ps.names++
	name := fmt.Sprint("n", ps.names)
	switch n := random.IntN(10); {
	case n < 3:
		return ps.newSession(true, "trap '' HUP; echo up; exec sleep 100000")
	case n < 4:
		return ps.newSession(false, "seq 1000")
	case n < 5:
		return ps.newToken([]string{"token", "add", name, "--json"}, func(string) []string { return []string{"token", "remove", name} })
	case n < 6 && random.IntN(2) == 0:
		return ps.newToken([]string{"share", ps.host, "--json"}, func(id string) []string { return []string{"revoke", id} })
	case n < 6:
		return ps.newKey(name)
	}
	open := slices.DeleteFunc(slices.Clone(ps.all), func(p *promise) bool { return p.fate >= ended })
	if len(open) == 0 {
		return action{[]string{"list"}, func(string) {}}
	}
	p := open[random.IntN(len(open))]
	p.fate = inDoubt
	return action{p.end, func(string) { p.fate = ended }}
}

func (ps *promises) newSession(lasting bool, script string) action {
	return action{[]string{"new", "-d", "--env", ps.tag(), "--", "sh", "-c", script}, func(stdout string) {
		id := strings.TrimSpace(stdout)
		ps.all = append(ps.all, &promise{session: id, lasting: lasting, end: []string{"close", id}})
	}}
}

func (ps *promises) newToken(args []string, end func(id string) []string) action {
	return action{args, func(stdout string) {
		var given struct{ ID, Token string }
		harness.Check(ps.t, json.Unmarshal([]byte(stdout), &given))
		ps.all = append(ps.all, &promise{end: end(given.ID), works: func() bool {
			client, err := mux.Dial(ps.t.Context(), ps.server.URL, given.Token)
			if err == nil {
				client.Close()
			}
			return err == nil
		}})
	}}
}

func (ps *promises) newKey(name string) action {
	path := filepath.Join(ps.server.Home, name)
	return action{[]string{"key", "add", name, strings.TrimSpace(harness.NewKey(ps.t, path))}, func(string) {
		signer, err := ssh.ParsePrivateKey([]byte(readHomeFile(ps.t, ps.server, name)))
		harness.Check(ps.t, err)
		config := &ssh.ClientConfig{User: name, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
		ps.all = append(ps.all, &promise{end: []string{"key", "remove", name}, works: func() bool {
			client, err := ssh.Dial("tcp", fmt.Sprint("127.0.0.1:", ps.server.SSHPort), config)
			if err == nil {
				client.Close()
			}
			return err == nil
		}})
	}}
}

// tag is in the environment of this test's programs.
func (ps *promises) tag() string { return "FAULT_TEST=" + ps.server.Home }

// check fails the test unless every promise holds.
func (ps *promises) check() {
	var infos []sessions.Info
	harness.Check(ps.t, json.Unmarshal([]byte(harness.Verb(ps.t, ps.client, "list", "--json")), &infos))
	listed, running := map[string]sessions.Info{}, ps.running()
	for _, info := range infos {
		listed[info.ID] = info
	}
	for _, p := range ps.all {
		info, present := listed[p.session]
		if p.works != nil {
			present = p.works()
		}
		switch {
		case p.fate == made && !present:
			ps.t.Fatalf("what %q would end was reported made, and is gone", p.end)
		case p.fate == made && p.lasting && (info.State != sessions.Running || !harness.Alive(info.PID)):
			ps.t.Fatalf("a program was ended: %+v", info)
		case p.fate == ended && present:
			ps.t.Fatalf("%q succeeded, and was undone", p.end)
		case !present && p.fate == inDoubt:
			p.fate = lapsed
		}
	}
	for _, id := range running {
		if _, ok := listed[id]; !ok {
			ps.t.Fatalf("the program of %s runs, and is not listed", id)
		}
	}
	// What has ended is checked for some steps more.
	if len(ps.all) > 60 {
		if i := slices.IndexFunc(ps.all, func(p *promise) bool { return p.fate >= ended }); i >= 0 {
			ps.all = slices.Delete(ps.all, i, i+1)
		}
	}
}

// running returns the sessions in whose names this test's programs run.
func (ps *promises) running() (ids []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); bytes.Contains(environ, []byte(ps.tag()+"\x00")) {
			_, rest, _ := strings.Cut(string(environ), "PANEMUX_SESSION=")
			id, _, _ := strings.Cut(rest, "\x00")
			ids = append(ids, id)
		}
	}
	return ids
}

// attempt runs a verb whose server may fail it, or die. One that hangs closes the client, which fails the next check.
func attempt(client *mux.Client, args []string) (stdout string, succeeded bool) {
	defer time.AfterFunc(harness.Patience, func() { client.Close() }).Stop()
	stream, err := client.Open(mux.Request{Args: args})
	if err != nil {
		return "", false
	}
	defer stream.Close()
	for {
		switch frame, err := stream.Receive(); {
		case err != nil:
			return "", false
		case frame.Type == mux.FrameData:
			stdout += string(frame.Payload)
		case frame.Type == mux.FrameExit:
			var exit mux.Exit
			return stdout, json.Unmarshal(frame.Payload, &exit) == nil && exit.Status == 0
		}
	}
}
