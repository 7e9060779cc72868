package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"net"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

// The most that a host may answer with: a screen and its history, or a list. Anything else is no larger than an event.
const (
	maxCheckpoint = 64 << 20
	maxList       = 4 << 20
)

// Ask implements [service.Links].
func (h *Hub) Ask(ctx context.Context, c service.Caller, host string, q service.Question, answer any) error {
	limit, changes := link.MaxEvent, false
	switch {
	case q.Checkpoint != "":
		limit = maxCheckpoint
	case q.Excerpt != nil:
		limit = service.MaxExcerpt
	case q.Archived:
		limit = maxList
	default:
		changes = true
	}
	s, err := h.request(ctx, c, host, link.Greeting{Purpose: link.Ask, Env: c.Env, Display: c.Display}, q)
	if err != nil {
		return err
	}
	defer s.close()
	text, err := s.readAnswer(limit)
	if err != nil {
		return err
	}
	if q.Modify != nil {
		h.sync(ctx, host, q.Modify.Session)
	} else if changes {
		h.sync(ctx, host, "")
	}
	if json.Unmarshal(text, answer) != nil {
		return s.malformed(wire.ErrMalformed)
	}
	return nil
}

// request is open for a stream that goes on with an OPEN.
func (h *Hub) request(ctx context.Context, c service.Caller, host string, greeting link.Greeting, request any) (*stream, error) {
	opening, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if len(opening) > wire.MaxPayload {
		return nil, fmt.Errorf("%w: the arguments come to over %d MiB", sessions.ErrLimit, wire.MaxPayload>>20)
	}
	s, err := h.open(ctx, c, host, greeting)
	if err != nil {
		return nil, err
	}
	if s.Write(wire.Open, opening) != nil {
		s.close()
		return nil, s.lost()
	}
	return s, nil
}

// readAnswer returns the DATA before an EXIT that is no failure.
func (s *stream) readAnswer(limit int) (text []byte, err error) {
	for len(text) <= limit {
		frame, err := s.receive()
		switch {
		case err != nil:
			return nil, err
		case frame.Type == wire.Exit:
			return text, s.outcome(frame)
		case frame.Type == wire.Data:
			text = append(text, frame.Payload...)
		}
	}
	return nil, s.malformed(fmt.Errorf("%w: an answer of over %d bytes", wire.ErrMalformed, limit))
}

// Tunnel implements [service.Links]. The connection outlasts ctx, and has a CloseWrite.
func (h *Hub) Tunnel(ctx context.Context, c service.Caller, host string, door service.Tunnel) (net.Conn, error) {
	s, err := h.open(ctx, c, host, link.Greeting{Purpose: link.Tunnel, Tunnel: door})
	if err != nil {
		return nil, err
	}
	if _, err := s.readAnswer(0); err != nil {
		s.close()
		return nil, err
	}
	if !s.unhook() {
		return nil, context.Cause(ctx)
	}
	return s.conn, nil
}
