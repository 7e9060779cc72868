package harness

import (
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

// An island is a network namespace with nothing but its own loopback, so no connection can come in. A copy of the test's
// process holds it, and hands out a socket that listens there: the only way out.
const islandVariable = "PANEMUX_TEST_HOLD_ISLAND"

// JoinFromIsland starts a host on an island of its own. It joins, with token, the hub at the web address hubURL, by way of the line.
func JoinFromIsland(t testing.TB, hubURL, token string) (*Server, *Line) {
	t.Helper()
	address, err := url.Parse(hubURL)
	Check(t, err)
	holder, listener := newIsland(t)
	line := NewLine(t, listener, address.Host)
	host := Prepare(t)
	host.Env = append(host.Env, "PANEMUX_JOIN_TOKEN="+token)
	serve := exec.Command(Need(t, "nsenter"), "-t", strconv.Itoa(holder), "-U", "-n", "--preserve-credentials",
		host.Binary, "serve", "--join", line.URL, "--ssh=off", "--http=off")
	serve.Env, serve.Dir = host.Env, host.Home
	host.StartCommand(serve)
	return host, line
}

func newIsland(t testing.TB) (holder int, listener net.Listener) {
	t.Helper()
	if exec.Command("unshare", "-rn", "true").Run() != nil {
		t.Skip("this system does not allow user namespaces")
	}
	self, err := os.Executable()
	Check(t, err)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	Check(t, err)
	ours, theirs := os.NewFile(uintptr(pair[0]), "island"), os.NewFile(uintptr(pair[1]), "island")
	t.Cleanup(func() { ours.Close() })
	cmd := exec.Command("unshare", "-rn", self)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), islandVariable+"=1"), theirs, os.Stderr
	Background(t, cmd)
	theirs.Close()

	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	Check(t, err)
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if len(messages) != 1 {
		t.Fatalf("the island's holder has sent no socket: %v", err)
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	Check(t, err)
	socket := os.NewFile(uintptr(descriptors[0]), "listener")
	defer socket.Close()
	listener, err = net.FileListener(socket)
	Check(t, err)
	return cmd.Process.Pid, listener
}

// holdIslandIfAsked does not return in an island's holder.
func holdIslandIfAsked() {
	if os.Getenv(islandVariable) == "" {
		return
	}
	if err := sendListener(int(os.Stdin.Fd())); err != nil {
		panic(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // It ends with the test.
	os.Exit(0)
}

func sendListener(to int) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return errors.Join(
		unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback),
		unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		unix.Listen(socket, unix.SOMAXCONN),
		unix.Sendmsg(to, []byte{0}, unix.UnixRights(socket), nil, 0),
	)
}
