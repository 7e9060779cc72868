package hub

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
)

// maxHeld bounds the output that waits for word of how to resume. Past it, the call is one that cannot be resumed.
const maxHeld = 16 << 20

var errTimeUp = errors.New("timed out, and the host is offline")

// A passage is one call on its way through the hub, over as many links as it takes.
type passage struct {
	*verbs.Passing
	resume []string // the arguments that go on; nil if there are none
	away   bool     // the caller has been told that the host is

	// For a caller whose door has no events, the hub resumes as a client would: output is held until the word that follows it.
	held     []wire.Frame
	heldSize int
}

// Pass implements [verbs.Hub].
func (h *Hub) Pass(ctx context.Context, call *verbs.Passing) (verbs.Exit, error) {
	h.service.Record(call.Caller, "pass", call.Session, roster.Text(call.Args[0], maxVerb)+" on "+call.To)
	waiting := ctx
	if limit := verbs.Limit(call.Args); limit > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeoutCause(ctx, limit, errTimeUp)
		defer cancel()
	}
	p := &passage{Passing: call}
	for args := call.Args; ; args = p.resumeArgs(waiting) {
		exit, err := p.try(ctx, h, args)
		if again := errors.Is(err, roster.ErrOffline) || exit.Code == verbs.CodeNotReady; !again || !p.holds() {
			if err == nil {
				err = p.flush()
				h.sync(ctx, call.To, call.Session)
			}
			return exit, err
		}
		if p.held, p.heldSize = nil, 0; !p.away {
			p.Warnf("host %s is away; this goes on when it is back", call.To)
		}
		p.away = true
		if err := h.awaitHost(waiting, call.To); errors.Is(err, errTimeUp) {
			p.Warnf("%v", err)
			return verbs.Exit{Status: verbs.StatusTimeout}, nil
		} else if err != nil {
			return exit, err
		}
	}
}

// maxVerb is above the length of any verb's name.
const maxVerb = 32

func (p *passage) holds() bool { return p.resume != nil && p.Deliver == nil }

func (p *passage) resumeArgs(waiting context.Context) []string {
	if deadline, limited := waiting.Deadline(); limited && verbs.Limit(p.Args) > 0 {
		return append(slices.Clone(p.resume), "--timeout="+max(time.Until(deadline), time.Millisecond).String())
	}
	return p.resume
}

// try runs args until they exit or the link fails.
func (p *passage) try(ctx context.Context, h *Hub, args []string) (verbs.Exit, error) {
	var senders sync.WaitGroup
	defer senders.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	size := p.Terminal.Size()
	s, err := h.request(ctx, p.Caller, p.To, link.Greeting{Purpose: link.Call}, wire.Request{
		Args: args, Cols: size.Cols, Rows: size.Rows, Term: p.Term, Env: p.Env, Peeked: p.Peeked,
	})
	if err != nil {
		return verbs.Exit{}, err
	}
	defer s.close()

	sendInput := sync.OnceFunc(func() { senders.Go(func() { p.sendInput(ctx, s) }) })
	if verbs.LooksForPipe(args) && len(p.Peeked) == 0 && p.Terminal == nil {
		sendInput() // The host's short wait for a pipe has no room for a round trip.
	}
	marks := &markRelay{due: make(chan struct{}, 1)}
	senders.Go(func() { marks.run(ctx, s, p.Acknowledge) })
	for {
		frame, err := s.receive()
		if err != nil {
			return verbs.Exit{}, err
		}
		switch frame.Type {
		case wire.Data, wire.Stderr:
			err = p.output(frame)
		case wire.Event:
			err = p.event(s, frame, sendInput)
		case wire.Mark:
			marks.put(frame.Payload)
		case wire.Exit:
			return s.exit(frame)
		}
		if err != nil {
			return verbs.Exit{}, err
		}
	}
}

// sendInput leaves a failed link for the receiver to report.
func (p *passage) sendInput(ctx context.Context, s *stream) {
	if _, err := io.Copy(s.Bytes(wire.Data), p.Input(ctx)); err == nil {
		_ = s.Write(wire.Data, nil)
	}
}

func (p *passage) output(frame wire.Frame) error {
	if !p.holds() {
		return p.write(frame)
	}
	p.held = append(p.held, wire.Frame{Type: frame.Type, Payload: bytes.Clone(frame.Payload)})
	if p.heldSize += len(frame.Payload) + link.ParcelOverhead; p.heldSize <= maxHeld {
		return nil
	}
	p.resume = nil
	return p.flush()
}

func (p *passage) flush() (err error) {
	for _, frame := range p.held {
		if err == nil {
			err = p.write(frame)
		}
	}
	p.held, p.heldSize = nil, 0
	return err
}

// write keeps a host's messages from acting on the terminal. Its standard output may be a program's own bytes, and goes as it is.
func (p *passage) write(frame wire.Frame) (err error) {
	if frame.Type == wire.Data {
		_, err = p.Stdout.Write(frame.Payload)
		return err
	}
	_, err = p.Stderr.Write(bytes.Map(func(c rune) rune {
		if (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) && !strings.ContainsRune("\r\n\t", c) {
			return unicode.ReplacementChar
		}
		return c
	}, frame.Payload))
	return err
}

// event passes on no more than it knows to be safe. A client runs the arguments of a resume with its own rights,
// so those must be the same verb, and are tied to the same host.
func (p *passage) event(s *stream, frame wire.Frame, sendInput func()) error {
	var event struct {
		Type   string
		Resume []string
	}
	if err := s.decode(frame, &event); err != nil {
		return err
	}
	switch event.Type {
	case "input":
		sendInput()
	case "resume":
		if len(event.Resume) == 0 || event.Resume[0] != p.Args[0] || slices.ContainsFunc(event.Resume, func(arg string) bool {
			return arg == "--on" || strings.HasPrefix(arg, "--on=")
		}) {
			return s.malformed(wire.ErrMalformed)
		}
		p.resume, p.away = slices.Insert(event.Resume, 1, "--on="+p.To), false
		return errors.Join(p.flush(), p.Send(nil, map[string]any{"type": "resume", "resume": p.resume}))
	}
	return nil
}

// A markRelay returns a host's latest MARK once the caller has acknowledged, so that the question runs end to end.
type markRelay struct {
	due    chan struct{}
	mu     sync.Mutex
	latest []byte
}

func (m *markRelay) put(mark []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest = bytes.Clone(mark)
	wake.Up(m.due)
}

func (m *markRelay) run(ctx context.Context, s *stream, acknowledge func(context.Context) error) {
	for {
		select {
		case <-m.due:
		case <-ctx.Done():
			return
		}
		m.mu.Lock()
		mark := m.latest
		m.mu.Unlock()
		if acknowledge != nil && acknowledge(ctx) != nil || s.Write(wire.Mark, mark) != nil {
			return
		}
	}
}
