package balancer

import (
	"io"
	"log/slog"
	"net"
	"net/netip"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, trusted string) net.Listener {
	t.Helper()
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	l := Behind([]netip.Prefix{netip.MustParsePrefix(trusted)}, inner, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { l.Close() })
	return l
}

func send(t *testing.T, l net.Listener, text string) *net.TCPConn {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, text)
	check(t, err)
	return conn
}

const (
	version1  = "PROXY TCP4 192.0.2.7 192.0.2.1 50312 22\r\n"
	signature = "\r\n\r\n\x00\r\nQUIT\n"
	addresses = "\x11\x00\x0c\xc0\x00\x02\x07\xc0\x00\x02\x01\xc4\x88\x00\x16"
)

func TestOnlyATrustedHeaderGivesAnAddress(t *testing.T) {
	for name, c := range map[string]struct{ trusted, header, from, rest string }{
		"version 1":          {"127.0.0.0/8", version1, "192.0.2.7:50312", ""},
		"IPv6":               {"127.0.0.0/8", "PROXY TCP6 2001:db8::7 2001:db8::1 1 2\r\n", "[2001:db8::7]:1", ""},
		"version 2":          {"127.0.0.0/8", signature + "\x21" + addresses, "192.0.2.7:50312", ""},
		"the balancer's own": {"127.0.0.0/8", signature + "\x20" + addresses, "", ""},
		"unknown":            {"127.0.0.0/8", "PROXY UNKNOWN\r\n", "", ""},
		"a client's second":  {"127.0.0.0/8", version1 + "PROXY TCP4 10.0.0.1 10.0.0.1 1 1\r\n", "192.0.2.7:50312", "PROXY TCP4 10.0.0.1 10.0.0.1 1 1\r\n"},
		"a stranger's":       {"10.0.0.0/8", version1, "", version1},
	} {
		t.Run(name, func(t *testing.T) {
			l := listen(t, c.trusted)
			client := send(t, l, c.header+"hello")
			check(t, client.CloseWrite())
			conn, err := l.Accept()
			check(t, err)
			defer conn.Close()
			if c.from == "" {
				c.from = client.LocalAddr().String()
			}
			if got, err := io.ReadAll(conn); err != nil || string(got) != c.rest+"hello" || conn.RemoteAddr().String() != c.from {
				t.Errorf("got %q, %v from %s", got, err, conn.RemoteAddr())
			}
		})
	}
}

func TestAMissingHeaderHoldsNobodyUp(t *testing.T) {
	l := listen(t, "127.0.0.0/8")
	silent := send(t, l, "")
	refused := []net.Conn{silent, send(t, l, "SSH-2.0-client\r\n"), send(t, l, "PROXY TCP4 nonsense\r\n"), send(t, l, signature)}
	late := send(t, l, "")
	accept := func() {
		t.Helper()
		conn, err := l.Accept()
		check(t, err)
		if conn.Close(); conn.RemoteAddr().String() != "192.0.2.7:50312" {
			t.Errorf("accepted one from %s", conn.RemoteAddr())
		}
	}
	send(t, l, version1)
	accept()
	_, err := io.WriteString(late, version1) // Had the last waited for it, its time would be up.
	check(t, err)
	accept()
	for _, conn := range refused {
		if n, err := conn.Read(make([]byte, 1)); err == nil {
			t.Errorf("read %d bytes", n)
		}
	}
	send(t, l, "") // for Close to end
}
