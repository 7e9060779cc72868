package hub

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
)

const (
	// maxSyncs is how many syncs of one other hub are worked on at once. The rest wait.
	maxSyncs = 1024

	// A relay's buffer starts small, as most carry only keys, and doubles whenever it is filled.
	firstRelayBuffer   = 2 << 10
	largestRelayBuffer = 128 << 10

	// partingTime is how long a host that takes nothing keeps a stream whose caller has closed it.
	partingTime = 5 * time.Second
)

// Serve is the other end of another hub's Follow.
func (h *Hub) Serve(ctx context.Context, _ string, conn io.ReadWriteCloser) error {
	return link.ServeHub(ctx, conn, func(ctx context.Context, stream wire.Stream, greeting link.Greeting) error {
		if greeting.Purpose == link.Reports {
			h.report(ctx, stream)
			return nil
		}
		up, err := h.reachHere(greeting.Host)
		switch {
		case err != nil:
			return err
		case greeting.Purpose == link.Relay:
			return h.relay(ctx, stream, up, greeting)
		case greeting.Purpose != link.Challenge:
			return fmt.Errorf("its hub runs panemux %s, which takes no stream for %.40q", h.service.Version, greeting.Purpose)
		case !up.answers():
			return lostLink(up.name)
		}
		return wire.NewWriter(stream).WriteJSON(wire.Exit, verbs.Exit{})
	})
}

// reachHere is reach that takes no detour, so that two hubs that each think the other has a host pass nothing round.
func (h *Hub) reachHere(name string) (*uplink, error) {
	way, _ := h.reach(name)
	if up, here := way.(*uplink); here {
		return up, nil
	}
	return nil, lostLink(name)
}

// report tells another hub of this one's hosts. When it ends, that hub opens a new link.
func (h *Hub) report(ctx context.Context, stream wire.Stream) {
	reports := h.service.Roster.Report()
	defer reports.Close()
	var syncing sync.WaitGroup
	defer syncing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { link.Conn{Stream: stream.Stream}.Close() })
	syncing.Go(func() {
		defer cancel()
		h.answerSyncs(ctx, stream, reports, &syncing)
	})

	buffered := bufio.NewWriterSize(stream, largestRelayBuffer)
	for encoder := json.NewEncoder(buffered); ctx.Err() == nil; {
		report, err := reports.Take()
		if report != nil {
			err = encoder.Encode(report)
		} else if err == nil {
			if err = buffered.Flush(); err == nil {
				select {
				case <-reports.News():
				case <-ctx.Done():
				}
			}
		}
		if err != nil {
			return
		}
	}
}

func (h *Hub) answerSyncs(ctx context.Context, stream io.Reader, reports roster.Reports, syncing *sync.WaitGroup) {
	turns := make(chan struct{}, maxSyncs)
	for syncs := json.NewDecoder(stream); ; {
		var asked link.Sync
		if syncs.Decode(&asked) != nil {
			return
		}
		turns <- struct{}{}
		syncing.Go(func() {
			defer func() { <-turns }()
			if up, err := h.reachHere(asked.Host); err == nil {
				up.sync(ctx, asked.Session)
			}
			reports.Echo(asked.Number)
		})
	}
}

// relay joins another hub's stream to a new one on a host's link, and reads neither.
func (h *Hub) relay(ctx context.Context, stream wire.Stream, up *uplink, greeting link.Greeting) error {
	host, err := up.open(ctx, greeting.As.Role)
	if err != nil {
		return err
	}
	h.relaying.Add(1)
	defer h.relaying.Add(-1)
	caller := link.Conn{Stream: stream.Stream}
	cut := func() {
		host.Close()
		caller.Close()
	}
	defer cut()
	defer context.AfterFunc(ctx, cut)()

	var inward sync.WaitGroup
	defer inward.Wait()
	inward.Go(func() {
		if h.pour(partingWriter{host, stream.HungUp}, caller) != nil {
			host.Close()
		}
		_ = host.CloseWrite()
	})
	if h.pour(caller, host) != nil {
		cut()
	}
	_ = caller.CloseWrite()
	return nil
}

// pour is io.Copy for thousands of streams that are mostly idle.
func (h *Hub) pour(to io.Writer, from link.Conn) error {
	for buffer := make([]byte, firstRelayBuffer); ; {
		n, err := from.Read(buffer)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return err
		}
		if h.relayed.Add(int64(n)); n == len(buffer) && n < largestRelayBuffer {
			buffer = make([]byte, 2*n)
		} else if n < firstRelayBuffer {
			from.Shrink()
		}
	}
}

// A partingWriter gives up on a host that has stopped reading once the caller has hung up. The host then hears of that.
type partingWriter struct {
	host   link.Conn
	hungUp <-chan struct{}
}

func (w partingWriter) Write(p []byte) (written int, err error) {
	for {
		_ = w.host.SetWriteDeadline(time.Now().Add(partingTime))
		n, err := w.host.Write(p[written:])
		if written += n; !errors.Is(err, yamux.ErrTimeout) {
			return written, err
		}
		select {
		case <-w.hungUp:
			return written, err
		default:
		}
	}
}
