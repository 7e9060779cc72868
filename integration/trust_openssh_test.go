package integration

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

const (
	loginRefused   = "Permission denied"
	forwardRefused = "stdio forwarding failed"
	listenRefused  = "remote port forwarding failed"
	ptyRefused     = "PTY allocation request failed"
)

// In args, $PORT is a port where the test listens. HOST comes before them.
type optionCase struct {
	options, args string
	status        int
	output        string
}

func (c optionCase) check(t *testing.T, s *harness.Server, key, port string) {
	args := strings.Fields("127.0.0.1 -o ExitOnForwardFailure=yes " + strings.ReplaceAll(c.args, "$PORT", port))
	cmd := sshWith(t, s, key, args...)
	if slices.Contains(args, "-A") {
		cmd.Path = harness.Need(t, "ssh-agent") // which runs the rest, with an agent
		cmd.Args = slices.Insert(cmd.Args, 0, cmd.Path)
	}
	expectResult(t, harness.Run(t, cmd), c.status, c.output)
}

func TestKeyOptionsWithOpenSSH(t *testing.T) {
	s, port := harness.Start(t), quietWebServer(t)
	s.Do("run", s.New("--name", "wall"), "--", "echo", "on-the-wall")
	for _, c := range []optionCase{
		{`command="echo \"got $SSH_ORIGINAL_COMMAND\""`, "token add mine", 0, `^got token add mine\n$`},
		{`command="echo forced"`, "-s sftp", 0, `^forced\n$`},
		{`command="echo forced"`, "-tt", 0, `^forced\r\n`},
		{`command=""`, "echo free", 0, `^$`},
		{`restrict,command="capture wall"`, "list", 0, "on-the-wall"},
		{`restrict,command="token add mine"`, "true", 125, "permission denied"},
		{`from="127.0.0.0/8"`, "echo in", 0, "in"},
		{`from="127.*,!127.0.0.1"`, "true", 255, loginRefused},
		{`from="localhost"`, "true", 255, loginRefused},
		{`expiry-time="29990101"`, "echo in", 0, "in"},
		{`expiry-time="20200101Z"`, "true", 255, loginRefused},
		{`environment="A=b"`, "true", 255, loginRefused},
		{`no-pty`, "-tt true", 255, ptyRefused},
		{`no-pty`, "new -d", 125, "permission denied"},
		{`restrict,pty`, "-tt tty", 0, "/dev/"},
		{`restrict`, "-W 127.0.0.1:$PORT", 255, forwardRefused},
		{`restrict,port-forwarding`, "-W 127.0.0.1:$PORT", 0, ""},
		{`no-port-forwarding`, "-R 0:127.0.0.1:$PORT true", 255, listenRefused},
		{`permitopen="127.0.0.1:$PORT"`, "-W 127.0.0.1:$PORT", 0, ""},
		{`permitopen="127.0.0.1:$PORT"`, "-W localhost:$PORT", 255, forwardRefused},
		{`permitlisten="localhost:*"`, "-R 0:127.0.0.1:$PORT true", 0, ""},
		{`permitlisten="localhost:*"`, "-R 127.0.0.1:0:127.0.0.1:$PORT true", 255, listenRefused},
		{`no-X11-forwarding,no-user-rc`, "-A printenv SSH_AUTH_SOCK", 0, "agent"},
		{`no-agent-forwarding`, "-A printenv SSH_AUTH_SOCK", 1, `^$`},
	} {
		t.Run(c.options, func(t *testing.T) {
			key, line := spareKey(t)
			authorizeLine(t, s, strings.ReplaceAll(c.options, "$PORT", port)+" "+line)
			c.check(t, s, key, port)
		})
	}
}

func TestCertificatesWithOpenSSH(t *testing.T) {
	s, port := harness.Start(t), quietWebServer(t)
	forAnn, line := spareKey(t)
	authorizeLine(t, s, `cert-authority,principals="ann" `+line)
	forAccount, line := spareKey(t)
	authorizeLine(t, s, "cert-authority "+line)
	account, err := user.Current()
	harness.Check(t, err)

	for authority, cases := range map[string][]optionCase{ // whose options are ssh-keygen's
		forAnn: {
			{"-n ann -V -5m:+1h", "identity", 0, `^badge \(owner\)`},
			{"-n bob", "-l bob true", 255, loginRefused},
			{"-n ann -V -2h:-1h", "true", 255, loginRefused},
			{"-n ann -V +1h:+2h", "true", 255, loginRefused},
			{"-n ann -h", "true", 255, loginRefused},
			{"-n ann -O critical:unheard-of@example.com", "true", 255, loginRefused},
			{"-n ann -O source-address=127.0.0.0/8", "true", 0, ""},
			{"-n ann -O source-address=192.0.2.0/24", "true", 255, loginRefused},
			{"-n ann -O force-command=pwd", "list", 0, `^/`},
			{"-n ann -O no-pty", "-tt true", 255, ptyRefused},
			{"-n ann -O clear", "-W 127.0.0.1:$PORT", 255, forwardRefused},
		},
		forAccount: {
			{"-n " + account.Username, "-l anyone true", 0, ""},
			{"-n someone-else", "-l someone-else true", 255, loginRefused},
			{"", "true", 255, loginRefused},
		},
	} {
		for _, c := range cases {
			t.Run(c.options, func(t *testing.T) {
				key, _ := spareKey(t)
				args := slices.Concat([]string{"-s", authority, "-I", "badge"}, strings.Fields(c.options), []string{key + ".pub"})
				harness.Output(t, exec.Command(harness.Need(t, "ssh-keygen"), args...))
				c.check(t, s, key, port)
			})
		}
	}
}

func TestAccountsOwnKeysWithOpenSSH(t *testing.T) {
	s := harness.Prepare(t)
	dir := filepath.Join(s.Home, ".ssh")
	harness.Check(t, os.Mkdir(dir, 0o700))
	pair := filepath.Join(dir, "id_ecdsa")
	harness.Output(t, exec.Command(harness.Need(t, "ssh-keygen"), "-q", "-t", "ecdsa", "-N", "", "-f", pair))
	first, firstLine := spareKey(t)
	last, lastLine := spareKey(t)
	text := "\uFEFF" + firstLine + "# from Notepad\n\nssh-ed25519 AAAAcut\n" + lastLine
	harness.Check(t, os.WriteFile(filepath.Join(dir, "authorized_keys"), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o644))
	s.Start()

	for _, key := range []string{pair, first, last} {
		harness.Output(t, sshWith(t, s, key, "127.0.0.1", "true"))
	}
	if log := s.Log(); strings.Count(log, ".ssh/authorized_keys:4") != 1 {
		t.Errorf("the log should name the bad line once:\n%s", log)
	}
	expectResult(t, s.Try("key", "list"), 0, `(?s)id_ecdsa.pub.*ignored: .*authorized_keys:4`)
}
