package sshd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// begin starts a command whose input stays open, and returns its output as lines.
func begin(t *testing.T, session *gossh.Session, line string) (nextLine func() string) {
	t.Helper()
	must(session.StdinPipe())(t)
	stdout := bufio.NewReader(must(session.StdoutPipe())(t))
	check(t, session.Start(line))
	return func() string { return strings.TrimSpace(must(stdout.ReadString('\n'))(t)) }
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.owner)
	session := must(client.NewSession())(t)
	for _, payload := range []string{"", "\x00", "\xff\xff\xff\xfdxterm"} {
		for _, name := range []string{"pty-req", "env", "exec", "subsystem", "window-change", "signal", "x11-req"} {
			expect(t, "accepting "+name, must(session.SendRequest(name, true, []byte(payload)))(t), false)
		}
		for _, name := range []string{
			"tcpip-forward", "cancel-tcpip-forward", "streamlocal-forward@openssh.com", "cancel-streamlocal-forward@openssh.com",
		} {
			ok, _, err := client.SendRequest(name, true, []byte(payload))
			check(t, err)
			expect(t, "accepting "+name, ok, false)
		}
		for _, name := range []string{"direct-tcpip", "direct-streamlocal@openssh.com", "tun@openssh.com"} {
			_, _, err := client.OpenChannel(name, []byte(payload))
			expectIn(t, err, "rejected")
		}
	}
	output, _ := finish(t, session, "echo unharmed")
	expect(t, "the output", output, "unharmed\n")

	output, status := run(t, client, "echo \x00")
	expect(t, "the status", status, 125)
	expectIn(t, output, "NUL")
}

func TestChannelRunsOneProgram(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	begin(t, session, "cat")
	for name, payload := range map[string][]byte{"shell": nil, "exec": gossh.Marshal(struct{ Line string }{"true"})} {
		expect(t, "accepting a second "+name, must(session.SendRequest(name, true, payload))(t), false)
	}
}

func TestExitIsReportedOnce(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.owner)
	for line, want := range map[string]string{
		"exit 3":        "exit-status \x00\x00\x00\x03",
		"kill -TERM $$": "exit-signal \x00\x00\x00\x04TERM\x00\x00\x00\x00\x00\x00\x00\x00\x00",
	} {
		channel, requests, err := client.OpenChannel("session", nil)
		check(t, err)
		must(channel.SendRequest("exec", false, gossh.Marshal(struct{ Line string }{line})))(t)
		var got []string
		for request := range requests {
			got = append(got, request.Type+" "+string(request.Payload))
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSignalReachesTheProcessGroup(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	nextLine := begin(t, session, `trap : USR1; sh -c 'echo ready; exec cat'; echo "child $(kill -l $?)"`)
	nextLine()
	check(t, session.Signal(gossh.SIGUSR1))
	expect(t, "the line", nextLine(), "child USR1")
}

func TestTerminalSizes(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.owner)
	for asked, want := range map[[2]int]string{{0, 0}: "24 80", {33, 101}: "33 101", {1 << 30, 1 << 30}: "500 1000"} {
		session := must(client.NewSession())(t)
		check(t, session.RequestPty("xterm", asked[0], asked[1], nil))
		output, _ := finish(t, session, "stty size")
		expect(t, fmt.Sprint("the size for ", asked), output, want+"\r\n")
	}
}

func TestResizesNeverBlock(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	check(t, session.RequestPty("xterm", 24, 80, nil))
	resizeOften := func(rows int) {
		for cols := 1; cols <= 200; cols++ {
			check(t, session.WindowChange(rows, cols))
		}
		check(t, errors.Join(session.WindowChange(0, 0), session.WindowChange(1<<20, 80))) // both ignored
	}
	resizeOften(30)
	nextLine := begin(t, session, `stty size; until [ "$(stty size)" = "40 200" ]; do sleep 0.01; done; echo resized`)
	expect(t, "the first size", nextLine(), "30 200")
	resizeOften(40)
	expect(t, "the line", nextLine(), "resized")
}

func TestTerminalModes(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	check(t, session.RequestPty("vt100", 24, 80, gossh.TerminalModes{
		gossh.ECHO: 0, gossh.OPOST: 0, gossh.IXANY: 1, gossh.VINTR: 'G' - '@', gossh.VSUSP: 255,
	}))
	output, _ := finish(t, session, "echo $TERM; stty -a")
	for _, want := range []string{"vt100\n", "-echo ", "-opost", " ixany", "intr = ^G", "susp = <undef>", " iutf8"} {
		expectIn(t, output, want)
	}
}

func TestClosingAChannelHangsUpItsTerminal(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	check(t, session.RequestPty("xterm", 24, 80, nil))
	nextLine := begin(t, session, `trap ': >hung-up; exit' HUP; echo ready; for i in $(seq 6000); do sleep 0.01; done`)
	nextLine()
	session.Close() // the connection stays
	eventually(t, "the command gets SIGHUP", func() bool { _, err := os.Stat(d.home + "/hung-up"); return err == nil })
}

func TestBackgroundProcessDoesNotHoldATerminal(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.owner)
	for _, background := range []string{"cat <&1", "yes"} { // both end when the terminal closes
		session := must(client.NewSession())(t)
		check(t, session.RequestPty("xterm", 24, 80, nil))
		output, status := finish(t, session, "trap '' HUP; "+background+" & echo last; exit 4")
		expect(t, "the status", status, 4)
		expect(t, "having the last word", strings.Contains(output, "last"), true)
	}
}

func TestEnvironmentIsFiltered(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	for name, value := range map[string]string{
		"LD_PRELOAD": "x.so", "BASH_ENV": "x", "LC_A=B": "x", "LC_NUL": "\x00", "LC_LONG": strings.Repeat("x", maxEnvSize),
	} {
		expect(t, "accepting "+name, session.Setenv(name, value) == nil, false)
	}
	for i := range maxEnv {
		check(t, session.Setenv(fmt.Sprint("LC_", i), "set"))
	}
	expect(t, "accepting one more", session.Setenv("LC_MORE", "set") == nil, false)
	output, _ := finish(t, session, "echo $LC_0 $LC_MORE$LD_PRELOAD")
	expect(t, "the output", output, "set\n")
}

func TestForcedCommandReplacesEverything(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.authorize(`command="echo forced:$SSH_ORIGINAL_COMMAND"`))
	for want, start := range map[string]func(*gossh.Session) error{
		"forced:id\n":   func(s *gossh.Session) error { return s.Start("id") },
		"forced:list\n": func(s *gossh.Session) error { return s.Start("list") },
		"forced:sftp\n": func(s *gossh.Session) error { return s.RequestSubsystem("sftp") },
		"forced:\n":     (*gossh.Session).Shell,
		"forced:\r\n":   func(s *gossh.Session) error { return errors.Join(s.RequestPty("xterm", 24, 80, nil), s.Shell()) },
	} {
		session := must(client.NewSession())(t)
		stdout := must(session.StdoutPipe())(t)
		check(t, start(session))
		expect(t, "the output", string(must(io.ReadAll(stdout))(t)), want)
	}
}

func TestEmptyForcedCommandIsNoShell(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.authorize(`command=""`)).NewSession())(t)
	session.Stdin = strings.NewReader("echo shell\n")
	output, _ := session.CombinedOutput("")
	expect(t, "the output", string(output), "")
}

func TestRestrictedKey(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.authorize("restrict"))
	session := must(client.NewSession())(t)
	expect(t, "getting a pty", session.RequestPty("xterm", 24, 80, nil) == nil, false)
	expect(t, "forwarding an agent", agent.RequestAgentForwarding(session) == nil, false)
	_, err := client.Listen("tcp", "127.0.0.1:0")
	expectIn(t, err, "denied")
	_, err = client.Dial("tcp", d.addr)
	expectIn(t, err, "administratively prohibited")
	output, _ := finish(t, session, "echo $SSH_AUTH_SOCK$SSH_TTY.")
	expect(t, "the output", output, ".\n")
}

func TestAuditOmitsArguments(t *testing.T) {
	d := openDoor(t)
	client := d.login(d.owner)
	run(t, client, "true --password=hunter2")
	run(t, client, "PASSWORD=hunter2 true")
	expectIn(t, d.read("audit"), `"detail":"true"`)
	expectIn(t, d.read("audit"), `"detail":"shell command"`)
	expectNotIn(t, d.read("audit")+d.read("log"), "hunter2")
}
