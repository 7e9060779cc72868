package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// maxReason is how many characters are kept of what a host gives as a cause.
const maxReason = 1000

// A stream is the hub's end of one. One goroutine receives, while any may send.
type stream struct {
	*wire.Writer
	conn      link.Conn
	host      string
	ctx       context.Context
	unhook    func() bool
	buffer    []byte
	complaint []byte // from STDERR, for an EXIT that is a failure
}

// open starts a stream to a host, for a caller who may know of it. The stream ends with ctx, and the caller must close it.
func (h *Hub) open(ctx context.Context, c service.Caller, host string, greeting link.Greeting) (*stream, error) {
	way, err := h.reach(host)
	if err != nil {
		return nil, err
	}
	greeting.As, greeting.Remote, greeting.WholeIDs = h.service.Keys.Vouch(c.Identity, host), c.Remote, c.WholeIDs
	if who := &greeting.As; who.Role == keys.Guest {
		var here bool
		if who.Session, here = strings.CutPrefix(who.Session, host+"/"); !here {
			return nil, keys.ErrDenied
		}
	}
	if host == h.service.Home {
		greeting.Nearby = &link.Nearby{Dir: c.Dir, AgentSocket: c.AgentSocket, Inside: c.Inside, Env: c.Env}
	}
	conn, err := way.open(ctx, greeting.As.Role)
	if err != nil {
		return nil, err
	}
	return greet(ctx, host, conn, greeting)
}

func greet(ctx context.Context, host string, conn link.Conn, greeting link.Greeting) (*stream, error) {
	s := &stream{Writer: wire.NewWriter(conn), conn: conn, host: host, ctx: ctx}
	s.unhook = context.AfterFunc(ctx, func() { s.conn.Close() })
	if err := s.WriteJSON(link.Greet, greeting); err != nil {
		s.close()
		return nil, s.lost()
	}
	return s, nil
}

func (s *stream) close() {
	s.unhook()
	s.conn.Close()
}

func lostLink(host string) error {
	return fmt.Errorf("host %s is %w: its link has failed", host, roster.ErrOffline)
}

// lost explains a failure to read or write.
func (s *stream) lost() error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return lostLink(s.host)
}

// receive returns the next frame, whose payload is valid until the next call.
func (s *stream) receive() (wire.Frame, error) {
	frame, err := wire.Read(s.conn, s.buffer)
	switch s.buffer = frame.Payload; {
	case errors.Is(err, wire.ErrMalformed):
		return frame, s.malformed(err)
	case err != nil:
		return frame, s.lost()
	case frame.Type == wire.Stderr:
		s.complaint = append(s.complaint, frame.Payload[:min(len(frame.Payload), maxReason-len(s.complaint))]...)
	}
	return frame, nil
}

func (s *stream) malformed(cause error) error {
	return fmt.Errorf("host %s has sent a %s", s.host, roster.Text(cause.Error(), maxReason))
}

// decode reads the JSON of an event or an exit.
func (s *stream) decode(frame wire.Frame, value any) error {
	if len(frame.Payload) > link.MaxEvent {
		return s.malformed(fmt.Errorf("%w: an event of %d bytes", wire.ErrMalformed, len(frame.Payload)))
	}
	if err := frame.Decode("an event", value); err != nil {
		return s.malformed(err)
	}
	return nil
}

// exit reads an EXIT. Of close codes it keeps those that speak of the host's own session, since a client acts on others, as by logging out.
func (s *stream) exit(frame wire.Frame) (verbs.Exit, error) {
	var told verbs.Exit
	if err := s.decode(frame, &told); err != nil {
		return told, err
	}
	cause := told.Cause()
	switch {
	case errors.Is(cause, sessions.ErrShutdown), errors.Is(cause, roster.ErrOffline):
		return told, fmt.Errorf("host %s is %w: its server is stopping", s.host, roster.ErrOffline)
	case errors.Is(cause, keys.ErrRevoked):
		cause = nil
	}
	exit := verbs.ExitFor(cause)
	exit.Status = int(uint8(told.Status))
	return exit, nil
}

// outcome is exit for a stream that does the service's work. It is nil for success.
func (s *stream) outcome(frame wire.Frame) error {
	exit, err := s.exit(frame)
	if err != nil || exit.Status == 0 {
		return err
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(s.complaint), "panemux: "))
	return &hostError{"on " + s.host + ": " + roster.Text(text, maxReason), exit.Cause()}
}

// A hostError is a failure as a host tells it.
type hostError struct {
	text  string
	cause error
}

func (e *hostError) Error() string { return e.text }
func (e *hostError) Unwrap() error { return e.cause }
