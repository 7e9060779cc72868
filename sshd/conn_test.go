package sshd

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/keys"
)

func TestAClientThatAnswersNoHeartbeatIsKept(t *testing.T) {
	const silence = 200 * time.Millisecond
	d := openDoor(t, func(s *Server) { s.limits.heartbeat, s.limits.silence = time.Millisecond, silence })
	conn, channels, requests, err := gossh.NewClientConn(d.socket(), d.addr, d.clientConfig("root", d.owner))
	check(t, err)
	expect(t, "the request", receive(t, requests).Type, keepaliveRequest) // never answered
	none := make(chan *gossh.Request)
	close(none)
	output, _ := run(t, gossh.NewClient(conn, channels, none), fmt.Sprintf("sleep %v; echo kept", 5*silence.Seconds()))
	expect(t, "the output", output, "kept\n")
}

func TestHeartbeatsGoOnWhileAnswered(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.heartbeat = time.Millisecond })
	_, _, requests, err := gossh.NewClientConn(d.socket(), d.addr, d.clientConfig("root", d.owner))
	check(t, err)
	for range 3 {
		check(t, receive(t, requests).Reply(false, nil))
	}
}

func TestShutdownWaitsForNobody(t *testing.T) {
	d := openDoor(t)
	d.socket() // never logs in
	client := d.login(d.owner)
	for _, terminal := range []bool{false, true} {
		session := must(client.NewSession())(t)
		if terminal {
			check(t, session.RequestPty("xterm", 24, 80, nil))
		}
		stdout := must(session.StdoutPipe())(t)
		check(t, session.Start("yes"))
		must(stdout.Read(make([]byte, 1)))(t) // and no more, so that the window fills
	}
	must(client.NewSession())(t) // never starts anything
	must(client.Listen("tcp", "127.0.0.1:0"))(t)
	d.stop()
	expectDropped(t, client.Wait())
}

func TestChannelsAreLimited(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.ownerChannels, s.limits.visitorChannels = 3, 2 })
	for limit, key := range map[int]gossh.Signer{3: d.owner, 2: d.addKey("w", keys.Watcher)} {
		client := d.login(key)
		var last *gossh.Session
		for range limit {
			last = must(client.NewSession())(t)
		}
		_, err := client.NewSession()
		expectIn(t, err, "resource shortage")
		last.Close()
		eventually(t, "there is room again", func() bool { _, err := client.NewSession(); return err == nil })
	}
}

func TestUnreadRefusalsAreLimited(t *testing.T) {
	d := openDoor(t, func(s *Server) { s.limits.ownerChannels, s.limits.surplusChannels = 0, 0 })
	client := d.login(d.owner)
	_, err := client.NewSession()
	expectNotIn(t, fmt.Sprint(err), "resource shortage")
	expectDropped(t, client.Wait())
}

func TestPanicIsContained(t *testing.T) {
	var caught []any
	group := tasks{panicked: func(value any) { caught = append(caught, value) }}
	group.run(func() {
		<-group.start(func() { panic("inner") })
		panic("outer")
	})
	group.wait()
	group.run(func() { t.Error("a task ran after the end") })
	expect(t, "the number of panics caught", len(caught), 2)
}

func TestTransportKeepsOrder(t *testing.T) {
	ours, theirs := net.Pipe()
	out := newTransport(ours)
	defer out.Close()
	source := rand.NewChaCha8([32]byte{2})
	data := make([]byte, 4<<20)
	_, _ = source.Read(data)

	go func() {
		sizes := rand.New(source)
		for rest := data; len(rest) > 0; {
			n, err := out.Write(rest[:min(len(rest), 1+sizes.IntN(2*libraryBuffer))])
			if err != nil {
				return
			}
			rest = rest[n:]
		}
	}()
	got := make([]byte, len(data))
	must(io.ReadFull(theirs, got))(t)
	expect(t, "arriving intact", bytes.Equal(got, data), true)
}

func TestTransportBacklogIsBounded(t *testing.T) {
	ours, theirs := net.Pipe()
	out := newTransport(ours)
	defer out.Close()
	accepted := make(chan int)
	go func() {
		total := 0
		for {
			n, err := out.Write(make([]byte, libraryBuffer))
			if total += n; err != nil {
				accepted <- total
				return
			}
		}
	}()
	eventually(t, "the backlog is full", func() bool {
		out.mu.Lock()
		defer out.mu.Unlock()
		return out.backlog != nil && len(*out.backlog) >= maxBacklog
	})
	theirs.Close()
	if total := receive(t, accepted); total > 2*maxBacklog {
		t.Errorf("took %d bytes for a peer that read none", total)
	}
}
