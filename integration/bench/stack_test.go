//go:build bench

package bench

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/sys/porttest"
	"github.com/panemux/panemux/mux"
)

// A kind of stack is a door, and what keeps the sessions behind it.
type kind struct {
	door   string // ssh, web, hub, or "" for a bare PTY
	keeper string // panemux, tmux, zellij, or "" for the program itself
}

// earlierBuild is the keeper of a kind that is another build of panemux.
const earlierBuild = "earlier build"

var (
	// The flags with which the page attaches, in the first release and now.
	firstPageFlags = []string{"--follow-size", "--keep", "--prefix=none", "--colors=#d4d4d4,#1e1e1e"}
	pageFlags      = append([]string{"--sixel=9x17", "--screen-first"}, firstPageFlags...)

	doors       = []string{"ssh", "web"}
	doorsAndHub = []string{"ssh", "web", "hub"}
	barePTY     = kind{}
)

func (k kind) isOurs() bool {
	return slices.Contains([]string{"panemux", unarchived, acrossHubs, earlierBuild}, k.keeper)
}

// programs are the peers that the stack is made of.
func (k kind) programs() []string {
	if k.isOurs() {
		return nil
	}
	return strings.Fields(map[string]string{"ssh": "sshd", "web": "ttyd", "hub": "sshd"}[k.door] + " " + k.keeper)
}

func (k kind) String() string {
	switch {
	case k.isOurs():
		return k.keeper
	case k == barePTY:
		return "bare PTY"
	case k.door == "hub":
		return strings.Join(append([]string{"ssh -J"}, k.programs()...), " + ")
	case k.keeper == "":
		return k.programs()[0] + " alone"
	}
	return strings.Join(k.programs(), " + ")
}

func (k kind) missing() string {
	for _, program := range k.programs() {
		if _, err := exec.LookPath(program); err != nil {
			return program
		}
	}
	return ""
}

// A stack is a running server of some kind. A session in it is a shell script.
type stack struct {
	kind
	*harness.Server // started only for panemux; the others use its home and its key

	t     *testing.T
	port  int
	roots []int // the server's processes are these and their descendants
	admin *mux.Client
	tmux  []string

	// Behind the door "hub", port is that of a hub, or of the sshd through which ssh jumps to farPort.
	farPort int
}

func (k kind) start(t *testing.T) *stack {
	s := &stack{kind: k, Server: harness.Prepare(t), t: t}
	if k.isOurs() && k.door == "hub" {
		s.startHost()
		return s
	}
	if k.isOurs() {
		s.startPanemux()
		return s
	}
	if k.keeper == "tmux" {
		s.startTmux()
	}
	switch k.door {
	case "ssh":
		s.startSSHD()
	case "hub":
		s.startSSHD()
		s.farPort = s.port
		s.startSSHD()
	case "web":
		s.port = porttest.Port(t)
		s.serve("ttyd", "--interface", "127.0.0.1", "--port", strconv.Itoa(s.port), "--writable", "--url-arg", "sh")
	}
	return s
}

func (s *stack) startPanemux() {
	switch s.keeper {
	case unarchived:
		s.Env = append(s.Env, "PANEMUX_ARCHIVE_SIZE=0")
	case earlierBuild:
		s.Binary = *earlier
	}
	s.Start()
	s.admin, s.port, s.roots = s.Dial(), s.SSHPort, []int{s.PID(), s.KeeperPID()}
	if s.door == "web" {
		address, err := url.Parse(s.URL)
		harness.Check(s.t, err)
		s.port, _ = strconv.Atoi(address.Port())
	}
}

func (s *stack) startTmux() {
	config := s.write("tmux.conf", "set -g status off\nset -g history-limit 10000\nset -g exit-empty off\n")
	s.tmux = []string{harness.Need(s.t, "tmux"), "-u", "-S", filepath.Join(s.Home, "tmux")}
	pid, err := strconv.Atoi(strings.TrimSpace(s.runTmux("-f", config, "start-server", ";", "display", "-p", "#{pid}")))
	harness.Check(s.t, err)
	s.roots = append(s.roots, pid)
	s.t.Cleanup(func() { s.runTmux("kill-server") })
}

func (s *stack) runTmux(args ...string) string {
	return harness.Output(s.t, s.command(slices.Concat(s.tmux, args)...))
}

func (s *stack) startSSHD() {
	s.port = porttest.Port(s.t)
	for _, dir := range []string{"/run/sshd", "/var/empty"} {
		_ = os.MkdirAll(dir, 0o755) // Run by root, sshd wants one of these; by anyone else, neither.
	}
	// HOME is that of panemux's programs, so that neither pays for the user's shell start-up files.
	config := s.write(fmt.Sprint("sshd_config", s.port), fmt.Sprintf(
		"ListenAddress 127.0.0.1:%d\nHostKey %s\nAuthorizedKeysFile %[2]s.pub\nStrictModes no\nPidFile none\nMaxStartups 100\n"+
			"SetEnv HOME=%s LANG=C.UTF-8\nSubsystem sftp internal-sftp\n", s.port, s.Key, s.Home))
	harness.Output(s.t, s.command(harness.Need(s.t, "sshd"), "-t", "-f", config)) // If it will not start, this says why.
	s.serve("sshd", "-D", "-f", config)
}

func (s *stack) serve(program string, args ...string) {
	cmd := s.command(append([]string{harness.Need(s.t, program)}, args...)...)
	harness.Background(s.t, cmd)
	s.roots = append(s.roots, cmd.Process.Pid)
	harness.Eventually(s.t, func() error {
		conn, err := net.Dial("tcp", loopback(s.port))
		if err == nil {
			conn.Close()
		}
		return err
	})
}

func (s *stack) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Dir = s.Env, s.Home
	return cmd
}

// client is the system's ssh or scp, the same whichever server it is aimed at.
func (s *stack) client(program string, port int, args ...string) *exec.Cmd {
	target := &harness.Server{SSHPort: port}
	return s.command(slices.Concat([]string{"/usr/bin/" + program}, target.SSHOptions(s.Key), args)...)
}

func (s *stack) write(name, content string) (path string) {
	path = filepath.Join(s.Home, name)
	harness.Check(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// create starts a session. With nothing to keep it, it starts when a viewer attaches.
func (s *stack) create(name, script string) {
	path := s.write(name+".sh", script)
	switch {
	case s.isOurs():
		harness.Verb(s.t, s.admin, "new", "-d", "--name", name, "--", "sh", path)
	case s.keeper == "tmux":
		s.runTmux("new-session", "-d", "-s", name, "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "sh", path)
	}
}

// attach opens a viewer through port, which is the stack's own or a relay's.
func (s *stack) attach(name string, port int, flags ...string) *viewer {
	verb := append([]string{"attach", name}, flags...)
	script := filepath.Join(s.Home, name+".sh")
	if s.keeper == "tmux" {
		script = s.write("attach-"+name, "exec "+strings.Join(s.tmux, " ")+" attach -t ="+name)
	}
	switch {
	case s.door == "hub" && s.isOurs():
		return viewInPTY(s.t, s.client("ssh", port, append([]string{"-t", "127.0.0.1", "attach", farName + "/" + name}, flags...)...))
	case s.door == "hub":
		return viewInPTY(s.t, s.jumpingClient("ssh", port, "-t", farName, "exec sh "+script))
	case s.door == "ssh" && s.isOurs():
		return viewInPTY(s.t, s.client("ssh", port, append([]string{"-t", "127.0.0.1"}, verb...)...))
	case s.door == "ssh":
		return viewInPTY(s.t, s.client("ssh", port, "-t", "127.0.0.1", "exec sh "+script))
	case s.keeper == earlierBuild:
		return viewAsThePage(s.t, port, slices.Concat(verb, firstPageFlags))
	case s.isOurs():
		return viewAsThePage(s.t, port, slices.Concat(verb, pageFlags))
	case s.door == "web":
		return viewByTtyd(s.t, port, script)
	}
	return viewInPTY(s.t, s.command("sh", script))
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
