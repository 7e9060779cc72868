package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/sys/pty"
)

// sshPatience only bounds failures. A script may move gigabytes.
const sshPatience = 5 * harness.Patience

// An sshServer is panemux or OpenSSH, listening on loopback.
type sshServer struct {
	port    string
	keyFile string
	// noTerminal says why this server can give no terminal on this machine, if so.
	noTerminal error
}

func sshDoorOf(s *harness.Server) sshServer {
	return sshServer{port: strconv.Itoa(s.SSHPort), keyFile: s.Key}
}

func startPanemuxSSH(t *testing.T) sshServer { return sshDoorOf(harness.Start(t)) }

// startOpenSSH runs the real sshd on each connection to a listener of the test's own, as inetd would.
func startOpenSSH(t *testing.T) sshServer {
	sshd := harness.Need(t, "sshd")
	if os.Getuid() == 0 {
		harness.Check(t, os.MkdirAll("/run/sshd", 0o755)) // as root, sshd insists on it
	}
	dir := harness.TempDir(t)
	harness.NewKey(t, dir+"/host_key")
	harness.NewKey(t, dir+"/key")
	config := strings.ReplaceAll(`HostKey DIR/host_key
		AuthorizedKeysFile DIR/key.pub
		AuthenticationMethods publickey
		StrictModes no
		SetEnv HOME=DIR
		PermitUserRC no
		AcceptEnv LANG LC_* GIT_PROTOCOL
		Subsystem sftp internal-sftp
		`, "DIR", dir)
	harness.Check(t, os.WriteFile(dir+"/config", []byte(config), 0o600))

	address := serveConnections(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		socket, err := conn.(*net.TCPConn).File()
		if err != nil {
			t.Error(err)
			return
		}
		defer socket.Close()
		cmd := exec.CommandContext(t.Context(), sshd, "-i", "-f", dir+"/config", "-E", dir+"/log")
		cmd.Stdin, cmd.Stdout = socket, socket
		_ = cmd.Run() // it fails whenever the client hangs up
	})
	_, port, _ := net.SplitHostPort(address)
	return sshServer{port: port, keyFile: dir + "/key", noTerminal: giveTerminalToGroup(t)}
}

// giveTerminalToGroup tries what sshd does with each pty. Where /dev/pts
// was mounted without gid=, as in some containers, only root can.
func giveTerminalToGroup(t *testing.T) error {
	group, err := user.LookupGroup("tty")
	if err != nil {
		return nil // then sshd leaves the group alone
	}
	gid, err := strconv.Atoi(group.Gid)
	harness.Check(t, err)
	master, slave, err := pty.Open(80, 24)
	harness.Check(t, err)
	defer master.Close()
	defer slave.Close()
	return slave.Chown(-1, gid)
}

// serveConnections handles each connection to a new listener until the test ends, and returns its address.
func serveConnections(t *testing.T, network, address string, handle func(net.Conn)) string {
	listener, err := net.Listen(network, address)
	harness.Check(t, err)
	var handlers sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		handlers.Wait()
	})
	handlers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			handlers.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	return listener.Addr().String()
}

// shout answers only when it has read everything, so it needs a half close to get through.
func shout(conn net.Conn) {
	text, _ := io.ReadAll(conn)
	_, _ = io.WriteString(conn, strings.ToUpper(string(text)))
}

// An sshClient runs shell scripts in which ssh, scp and sftp know one server, as "box".
type sshClient struct {
	sshServer
	t   *testing.T
	dir string
	env []string
}

func (s sshServer) client(t *testing.T) *sshClient {
	root := harness.TempDir(t)
	for _, name := range []string{"bin", "local", "remote"} {
		harness.Check(t, os.Mkdir(filepath.Join(root, name), 0o700))
	}
	account, err := user.Current()
	harness.Check(t, err)
	config := fmt.Sprintf(`HostName 127.0.0.1
		Port %s
		User %s
		IdentityFile %s
		IdentitiesOnly yes
		BatchMode yes
		StrictHostKeyChecking accept-new
		UserKnownHostsFile %s/known_hosts
		KexAlgorithms curve25519-sha256
		LogLevel ERROR
		`, s.port, account.Username, s.keyFile, root)
	harness.Check(t, os.WriteFile(root+"/config", []byte(config), 0o600))
	for _, name := range []string{"ssh", "scp", "sftp"} {
		// Written by a child: a file that this process held open across a fork would be "text file busy".
		wrapper := fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"", harness.Need(t, name), root)
		harness.Check(t, exec.Command("sh", "-c", `echo "$1" >"$2"; chmod 700 "$2"`, "sh", wrapper, root+"/bin/"+name).Run())
	}
	return &sshClient{sshServer: s, t: t, dir: root + "/local", env: []string{
		"PATH=" + root + "/bin:" + os.Getenv("PATH"), "HOME=" + root, "LANG=C.UTF-8", "TERM=xterm",
		"R=" + root + "/remote",
		"SHOUT=" + serveConnections(t, "tcp", "127.0.0.1:0", shout),
		"SHOUT_SOCKET=" + serveConnections(t, "unix", root+"/shout", shout),
		"CLOSED=" + reservePort(t),
	}}
}

// reservePort reserves a port without listening on it, so that nobody else can.
func reservePort(t *testing.T) string {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	harness.Check(t, err)
	t.Cleanup(func() { _ = syscall.Close(fd) })
	harness.Check(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(fd)
	harness.Check(t, err)
	return fmt.Sprint("127.0.0.1:", address.(*syscall.SockaddrInet4).Port)
}

func (c *sshClient) command(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), sshPatience)
	c.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = c.dir, c.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// run returns both outputs of script, which must succeed.
func (c *sshClient) run(script string) string {
	c.t.Helper()
	output, err := c.command(script).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// connect holds a connection with the given ssh options until the test ends.
func (c *sshClient) connect(options string) {
	cmd := c.command("exec ssh -o ExitOnForwardFailure=yes " + options + " box 'echo connected; cat'")
	cmd.Stderr = c.t.Output()
	_, err := cmd.StdinPipe()
	harness.Check(c.t, err)
	stdout, err := cmd.StdoutPipe()
	harness.Check(c.t, err)
	harness.Background(c.t, cmd)
	_, err = stdout.Read(make([]byte, 1))
	harness.Check(c.t, err)
}

// talk sends text, closes that direction, and returns the answer.
func (c *sshClient) talk(network, address, text string) string {
	conn, err := net.Dial(network, address)
	harness.Check(c.t, err)
	defer conn.Close()
	harness.Check(c.t, conn.SetDeadline(time.Now().Add(sshPatience)))
	_, err = io.WriteString(conn, text)
	harness.Check(c.t, errors.Join(err, conn.(interface{ CloseWrite() error }).CloseWrite()))
	answer, err := io.ReadAll(conn)
	harness.Check(c.t, err)
	return string(answer)
}

func shellCase(script string) func(*sshClient) string {
	return func(c *sshClient) string { return c.run(script) }
}

// terminalCase runs script with a terminal as its input.
func terminalCase(script string) func(*sshClient) string {
	return func(c *sshClient) string {
		master, slave, err := pty.Open(80, 24)
		harness.Check(c.t, err)
		defer master.Close()
		defer slave.Close()
		cmd := c.command(script)
		cmd.Stdin, cmd.Stderr = slave, c.t.Output()
		output, err := cmd.Output()
		harness.Check(c.t, err)
		return string(output)
	}
}

// withRemoteTerminal marks a case in which the server has to give a terminal.
func withRemoteTerminal(run func(*sshClient) string) func(*sshClient) string {
	return func(c *sshClient) string {
		if c.noTerminal != nil {
			c.t.Skipf("this server cannot give a terminal here: %v", c.noTerminal)
		}
		return run(c)
	}
}

// withMaster provides a ControlMaster on the socket "master".
func withMaster(run func(*sshClient) string) func(*sshClient) string {
	return func(c *sshClient) string {
		c.connect("-M -S master")
		return run(c)
	}
}

// throughSocket talks to the socket "in", which forward makes.
func throughSocket(forward string) func(*sshClient) string {
	return func(c *sshClient) string {
		c.connect(forward)
		return c.talk("unix", c.dir+"/in", "hello")
	}
}

func throughRemotePort(c *sshClient) string {
	port := strings.TrimSpace(c.run("ssh -S master -O forward -R 0:$SHOUT box"))
	return c.talk("tcp", "127.0.0.1:"+port, "hello")
}

func throughSOCKS(c *sshClient) string {
	c.connect("-D $PWD/in")
	port, err := strconv.Atoi(strings.TrimSpace(c.run("echo ${SHOUT#*:}")))
	harness.Check(c.t, err)
	const replySize = 8
	request := []byte{4, 1, byte(port >> 8), byte(port), 127, 0, 0, 1, 0} // SOCKS 4: connect to this port and address
	answer := c.talk("unix", c.dir+"/in", string(request)+"hello")
	return answer[min(replySize, len(answer)):]
}

// expectWords compares text with want, taking any run of white space as one space.
func expectWords(t *testing.T, text, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(text), " "); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
