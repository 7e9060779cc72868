package harness

import (
	"bufio"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/sys/porttest"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

// Token is the owner's token on every test server.
const Token = "the-owner-token-of-a-test-server"

const anySSHPort, anyHTTPPort = "PANEMUX_SSH=127.0.0.1:0", "PANEMUX_HTTP=127.0.0.1:0"

// A Server is `panemux serve` with a home and a state directory of its own.
// Its shell is bash, whose prompt is "$ ".
type Server struct {
	Home     string
	StateDir string
	Key      string // an owner's private key
	Binary   string
	Env      []string // of the server and of its command-line clients

	// Start sets these.
	URL     string // ends in a slash
	SSHPort int
	Banner  string

	t       testing.TB
	flags   []string
	process *exec.Cmd
}

// Start runs a server until the test ends, and then closes its sessions.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	s := Prepare(t)
	s.Start(flags...)
	return s
}

// Prepare makes a server's directories and key, for a test that changes something before Start.
func Prepare(t testing.TB) *Server {
	t.Helper()
	root := TempDir(t)
	s := &Server{t: t, Home: filepath.Join(root, "home"), StateDir: filepath.Join(root, "state"), Key: filepath.Join(root, "key"), Binary: binaryFor(t)}
	s.Env = []string{
		"HOME=" + s.Home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color",
		"PANEMUX_STATE_DIR=" + s.StateDir, "PANEMUX_TOKEN=" + Token, "PANEMUX_SHELL=" + Need(t, "bash"),
		anySSHPort, anyHTTPPort,
		"PANEMUX_NO_START=true", // or a verb would hide that the server had died, and take the place of the next
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(root, "race"),
	}
	Check(t, os.Mkdir(s.Home, 0o700))
	Check(t, os.Mkdir(s.StateDir, 0o700))
	Check(t, os.WriteFile(filepath.Join(s.Home, ".bash_profile"), []byte("PS1='$ ' HISTFILE=\n"), 0o600))
	Check(t, os.WriteFile(filepath.Join(s.StateDir, "authorized_keys"), []byte(NewKey(t, s.Key)), 0o600))
	t.Cleanup(s.cleanUp)
	return s
}

// NewKey writes a new private key to path and its public half beside it, and returns that half.
func NewKey(t testing.TB, path string) (authorizedLine string) {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	Check(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	Check(t, err)
	public, err := ssh.NewPublicKey(private.Public())
	Check(t, err)
	Check(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	Check(t, os.WriteFile(path+".pub", ssh.MarshalAuthorizedKey(public), 0o600))
	return string(ssh.MarshalAuthorizedKey(public))
}

var (
	webLine = regexp.MustCompile(`Web: +(\S+)`)
	sshLine = regexp.MustCompile(`SSH: +ssh -p (\d+)`)
)

// Start runs serve, and returns once it is listening. With no flags it uses those of the last Start.
func (s *Server) Start(flags ...string) {
	s.t.Helper()
	if len(flags) > 0 {
		s.flags = flags
	}
	s.StartCommand(s.Command(append([]string{"serve"}, s.flags...)...))
}

// StartCommand is Start for a command that wraps serve, and ends by executing it.
func (s *Server) StartCommand(cmd *exec.Cmd) {
	s.t.Helper()
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	Check(s.t, err)
	defer log.Close()
	cmd.Stderr = log
	cmd.Env = slices.Clone(cmd.Env)
	for i, setting := range cmd.Env {
		if setting == anySSHPort || setting == anyHTTPPort { // The kernel's choice might be taken before StartAgain.
			cmd.Env[i] = strings.TrimSuffix(setting, "0") + strconv.Itoa(porttest.Port(s.t))
		}
	}
	stdout, err := cmd.StdoutPipe()
	Check(s.t, err)
	Check(s.t, cmd.Start())
	s.process, s.Banner = cmd, ""

	for lines := bufio.NewScanner(stdout); !strings.Contains(s.Banner, "State:"); s.Banner += lines.Text() + "\n" {
		if !lines.Scan() {
			s.t.Fatalf("serve did not start:\n%s%s", s.Banner, s.Log())
		}
	}
	if match := webLine.FindStringSubmatch(s.Banner); match != nil {
		s.URL = match[1]
	}
	if match := sshLine.FindStringSubmatch(s.Banner); match != nil {
		s.SSHPort, _ = strconv.Atoi(match[1])
	}
}

// PID is the server's process id.
func (s *Server) PID() int { return s.process.Process.Pid }

// Signal sends sig to the server, and waits for it to exit. Signal 0 only waits.
func (s *Server) Signal(sig syscall.Signal) {
	s.t.Helper()
	Check(s.t, s.process.Process.Signal(sig))
	err := s.process.Wait()
	s.process = nil
	if err != nil && sig != syscall.SIGKILL {
		s.t.Errorf("serve, after %v: %v", sig, err)
	}
}

// Log is what every run of the server has written to standard error.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logPath())
	return string(log)
}

func (s *Server) logPath() string { return filepath.Join(filepath.Dir(s.Home), "log") }

func (s *Server) cleanUp() {
	if result := s.Try("stop", "--close-sessions"); result.Status != 0 {
		s.t.Errorf("stop --close-sessions: %+v", result)
	}
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
	races, _ := filepath.Glob(filepath.Join(filepath.Dir(s.Home), "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		s.t.Errorf("data race:\n%s", report)
	}
	if log := s.Log(); s.t.Failed() || strings.Contains(log, "panic") {
		s.t.Errorf("the server's log ends:\n%s", log[max(0, len(log)-6000):])
	}
}

// Command is `panemux args`, run in the server's home.
func (s *Server) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.Binary, args...)
	cmd.Env, cmd.Dir = slices.Clone(s.Env), s.Home
	return cmd
}

// errand is Command with no race detector, which takes longer to start than most verbs do to run.
func (s *Server) errand(args []string) *exec.Cmd {
	cmd := s.Command(args...)
	if s.Binary == Binary {
		cmd.Path = unraced
	}
	return cmd
}

// Try runs `panemux args`, which may fail.
func (s *Server) Try(args ...string) Result {
	s.t.Helper()
	return Run(s.t, s.errand(args))
}

// Do runs `panemux args`, which must succeed, and returns its output.
func (s *Server) Do(args ...string) string {
	s.t.Helper()
	return Output(s.t, s.errand(args))
}

// New runs `panemux new -d args` and returns the session's id.
func (s *Server) New(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.Do(append([]string{"new", "-d"}, args...)...))
}

// Await waits for pattern on a session's screen.
func (s *Server) Await(id, pattern string) {
	s.t.Helper()
	s.Do("await", id, "--for", pattern, "--timeout", (Patience - Patience/10).String())
}

// List returns every session.
func (s *Server) List() (infos []sessions.Info) {
	s.t.Helper()
	Check(s.t, json.Unmarshal([]byte(s.Do("list", "--json")), &infos))
	return infos
}

// Info describes the session with this id or name, which must be listed.
func (s *Server) Info(ref string) sessions.Info {
	s.t.Helper()
	infos := s.List()
	i := slices.IndexFunc(infos, func(info sessions.Info) bool { return info.ID == ref || info.Name == ref })
	if i < 0 {
		s.t.Fatalf("session %s is not among %+v", ref, infos)
	}
	return infos[i]
}

// AwaitViewers waits until a session has n viewers.
func (s *Server) AwaitViewers(ref string, n int) {
	s.t.Helper()
	Eventually(s.t, func() error {
		if viewers := s.Info(ref).Viewers; len(viewers) != n {
			return fmt.Errorf("the viewers are %+v, not %d", viewers, n)
		}
		return nil
	})
}

// SSHOptions make ssh, scp or sftp use key on this server, and none of the user's own settings.
func (s *Server) SSHOptions(key string) []string {
	return []string{
		"-F", os.DevNull, "-o", "Port=" + strconv.Itoa(s.SSHPort), "-o", "IdentityFile=" + key, "-o", "IdentitiesOnly=yes",
		"-o", "UserKnownHostsFile=" + os.DevNull, "-o", "StrictHostKeyChecking=no", "-o", "BatchMode=yes", "-o", "LogLevel=ERROR",
	}
}

// SSH is `ssh HOST args` as the owner. OpenSSH also takes its own options after the host.
func (s *Server) SSH(args ...string) *exec.Cmd {
	cmd := exec.Command(Need(s.t, "ssh"), slices.Concat(s.SSHOptions(s.Key), []string{"127.0.0.1"}, args)...)
	cmd.Env, cmd.Dir = slices.Clone(s.Env), s.Home
	return cmd
}

// Dial opens a WebSocket as the owner, until the test ends.
func (s *Server) Dial() *mux.Client {
	s.t.Helper()
	client, err := mux.Dial(s.t.Context(), s.URL, Token)
	Check(s.t, err)
	s.t.Cleanup(func() { client.Close() })
	return client
}

// For returns the same running server, whose helpers report to the subtest t.
func (s *Server) For(t testing.TB) *Server {
	shared := *s
	shared.t = t
	return &shared
}
