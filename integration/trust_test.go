package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
)

// sshWith is OpenSSH's client with the given key and arguments.
func sshWith(t *testing.T, s *harness.Server, key string, args ...string) *exec.Cmd {
	cmd := exec.Command(harness.Need(t, "ssh"), slices.Concat(s.SSHOptions(key), args)...)
	cmd.Env, cmd.Dir = slices.Clone(s.Env), s.Home
	return cmd
}

// spareKey makes a key that the server does not know yet.
func spareKey(t *testing.T) (path, line string) {
	path = filepath.Join(t.TempDir(), "key")
	return path, harness.NewKey(t, path)
}

func expectResult(t *testing.T, got harness.Result, status int, pattern string) {
	t.Helper()
	if got.Status != status || !regexp.MustCompile(pattern).MatchString(got.Stdout+got.Stderr) {
		t.Errorf("got %+v, want status %d and %q", got, status, pattern)
	}
}

func TestShareWorksAsPrinted(t *testing.T) {
	s := harness.Start(t)
	id := s.New("--name", "demo")
	s.Do("run", id, "--", "echo", "shown-before")
	owner := s.Terminal(120, 50)
	owner.Start(s.Command("share", "demo"))
	owner.Await(`(?s)█▀█.*Shared session demo, read-only.*status=0`)
	printed := func(label string) string {
		return regexp.MustCompile(label + `: +(.*)`).FindStringSubmatch(owner.Screen())[1]
	}
	if link := printed("Link"); !strings.HasPrefix(link, s.URL+"s/"+id+"?token=") {
		t.Errorf("the link is %s", link)
	}
	expectResult(t, s.Try("--url", printed("Link"), "capture", id), 0, "shown-before")
	// The owner's token is in the environment, and must not be sent along with a link.
	expectResult(t, s.Try("--url", printed("Link"), "identity"), 0, `\(guest\)`)

	s.Signal(syscall.SIGTERM)
	s.Start("--ssh", fmt.Sprint("127.0.0.1:", s.SSHPort))
	guest := s.Terminal(80, 24)
	guest.Start(sshWith(t, s, os.DevNull, strings.Fields(printed("SSH"))[1:]...))
	guest.Await("shown-before")
	guest.Enter("echo " + typedText)
	guest.Await("Read-only")
	guest.Type("\x1cc")
	guest.Await("permission denied")

	s.Do(strings.Fields(printed("To end it"))[1:]...)
	guest.Await(`(?s)revoked.*status=125`)
	if screen := s.Do("capture", id); strings.Contains(screen, typedText) || len(s.List()) != 1 {
		t.Errorf("the guest left a trace: %+v\n%s", s.List(), screen)
	}
}

func TestShareBoundToAKey(t *testing.T) {
	s := harness.Start(t)
	id := s.New()
	key, _ := spareKey(t)
	share := makeShare(t, s, id, "--write", "--key", key+".pub")
	if share.Token != "" || share.URL != "" || !strings.Contains(share.Warning, "Unix user") {
		t.Errorf("got %+v, want no token or link, and a warning", share)
	}
	words := strings.Fields(share.SSH + " run " + id + " -- echo hello")[2:]
	expectResult(t, harness.Run(t, sshWith(t, s, key, words...)), 0, "hello")
	other, _ := spareKey(t)
	expectResult(t, harness.Run(t, sshWith(t, s, other, words...)), 255, "Permission denied")

	s.Do("close", id)
	expectResult(t, s.Try("shares", "--json"), 0, `^\[\]`)
	expectResult(t, harness.Run(t, sshWith(t, s, key, words...)), 255, "Permission denied")
}

// attachOverWebSocket returns a function that waits for the viewer to be told that its access has ended.
func attachOverWebSocket(t *testing.T, s *harness.Server, id, token string) (awaitRevoked func()) {
	client, err := mux.Dial(t.Context(), s.URL, strings.TrimSpace(token))
	harness.Check(t, err)
	t.Cleanup(func() { client.Close() })
	stream, err := client.Open(mux.Request{Args: []string{"attach", id}})
	harness.Check(t, err)
	return func() {
		defer time.AfterFunc(harness.Patience, func() { client.Close() }).Stop()
		var frame mux.Frame
		for frame.Type != mux.FrameExit {
			frame, err = stream.Receive()
			harness.Check(t, err)
		}
		if !strings.Contains(string(frame.Payload), `"code":4003,"reason":"access_revoked"`) {
			t.Errorf("the stream ended with %s", frame.Payload)
		}
	}
}

func TestLosingATokenEndsItsConnections(t *testing.T) {
	s := harness.Start(t)
	id := s.New()
	share := makeShare(t, s, id)
	guest := attachOverWebSocket(t, s, id, share.Token)
	script := attachOverWebSocket(t, s, id, s.Do("token", "add", "script"))
	attachOverWebSocket(t, s, id, harness.Token)
	s.AwaitViewers(id, 3)
	s.Do("revoke", share.ID)
	guest()
	s.Do("token", "remove", "script")
	script()
	s.AwaitViewers(id, 1)
}

func TestExpiryEndsConnections(t *testing.T) {
	s := harness.Start(t)
	id := s.New()
	var conn *websocket.Conn
	// On a busy machine a short share may be over before its guest arrives.
	for life := time.Second / 2; conn == nil && life < harness.Patience; life *= 2 {
		address := "ws" + strings.TrimPrefix(s.URL, "http") + "v1/mux?token=" + makeShare(t, s, id, "--expires", life.String()).Token
		conn, _, _ = websocket.DefaultDialer.Dial(address, nil) //nolint:bodyclose // the dialer has read the body
	}
	if conn == nil {
		t.Fatal("no guest got in")
	}
	defer conn.Close()
	err := conn.SetReadDeadline(time.Now().Add(harness.Patience))
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	if !websocket.IsCloseError(err, 4003) {
		t.Errorf("the connection ended with %v", err)
	}
}

func TestLosingAKeyEndsItsConnections(t *testing.T) {
	s := harness.Start(t)
	id := s.New()
	named, _ := spareKey(t)
	s.Do("key", "add", "ann", named+".pub")
	listed, line := spareKey(t)
	authorizeLine(t, s, line)

	// One connection has a viewer, and the other has only a command that ignores it.
	viewer, command := s.Terminal(80, 24), s.Terminal(80, 24)
	viewer.Start(sshWith(t, s, named, "-t", "127.0.0.1", "attach", id))
	command.Start(sshWith(t, s, listed, "127.0.0.1", "echo started; cat"))
	s.AwaitViewers(id, 1)
	command.Await("started")

	s.Do("key", "remove", "ann")
	viewer.Await(`(?s)revoked.*status=125`)
	harness.Check(t, os.WriteFile(filepath.Join(s.StateDir, "authorized_keys"), []byte("no-pty "+line), 0o600))
	command.Await(`status=[1-9]`)
	s.Do("run", id, "--", "true")
}

func TestCredentialVerbsExplainBadInput(t *testing.T) {
	s := harness.Start(t)
	id := s.New()
	key, line := spareKey(t)
	for args, want := range map[string]string{
		"share nope":                         "no such session",
		"share " + id + " --expires=0s":      "not a time to come",
		"share " + id + " --expires=soon":    "not a time to come",
		"share " + id + " --expires=400d":    "within 365 days",
		"share " + id + " --key=":            "is empty",
		"share " + id + " --key=missing.pub": "neither a public key nor",
		"revoke nope":                        "no share has that id",
		"key add":                            "needs a name",
		"key add ann":                        "is empty",
		"key add ann " + key:                 "private key",
		"key add ann --role=guest " + line:   "owner",
		"key remove ann":                     "no key has",
		"token list ci":                      "takes no name",
		"token remove owner":                 "restart",
		"token rotate":                       "add",
	} {
		expectResult(t, s.Try(strings.Fields(args)...), 125, want)
	}
	expectResult(t, s.Try("shares", "--json"), 0, `^\[\]`)

	add := s.SSH("key", "add", "ann", "--role", "watcher")
	add.Stdin = strings.NewReader(line)
	expectResult(t, harness.Run(t, add), 0, "Added ann as watcher")
	expectResult(t, s.Try("key", "list"), 0, `ann +watcher +SHA256:`)
}

func TestAuditLog(t *testing.T) {
	s := harness.Start(t)
	id := s.New()
	share := makeShare(t, s, id)
	stranger, _ := spareKey(t)
	const password = "a-password-in-a-command"
	harness.Output(t, s.SSH("true", password))
	harness.Output(t, s.SSH("run", id, "--", "true", password))
	harness.Output(t, exec.Command(harness.Need(t, "scp"), append(s.SSHOptions(s.Key), stranger+".pub", "127.0.0.1:copy")...))
	harness.Run(t, sshWith(t, s, stranger, password+"@127.0.0.1", "true"))
	harness.Run(t, sshWith(t, s, stranger, share.Token+"@127.0.0.1", "capture", share.Token))
	harness.Run(t, sshWith(t, s, stranger, share.Token+"@127.0.0.1", "capture", harness.Token))
	attachOverWebSocket(t, s, id, share.Token)
	s.AwaitViewers(id, 1)
	s.Do("revoke", share.ID)

	guest := "guest-" + share.ID
	var log []byte
	harness.Eventually(t, func() (err error) {
		log, err = os.ReadFile(filepath.Join(s.StateDir, "audit.log"))
		harness.Check(t, err)
		var events strings.Builder
		for line := range strings.Lines(string(log)) {
			var e struct{ Event, Who, Door string }
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				return err
			}
			fmt.Fprintf(&events, "%s %s %s\n", e.Event, e.Door, e.Who)
		}
		for _, want := range []string{
			"share local local", "login ssh SHA256:", "exec ssh", "run ssh", "transfer ssh", "refused ssh \n",
			"refused ssh " + guest, "login http " + guest, "attach http " + guest, "revoke local",
		} {
			if !strings.Contains(events.String(), want) {
				return fmt.Errorf("no %q in:\n%s", want, &events)
			}
		}
		return nil
	})
	environment := s.Do("run", id, "--", "env")
	for _, secret := range []string{harness.Token, share.Token, password} {
		if strings.Contains(string(log)+s.Log()+environment, secret) {
			t.Errorf("%s is in a log or a session's environment:\n%s", secret, log)
		}
	}
}
