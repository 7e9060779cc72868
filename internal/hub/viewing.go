package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

var errLeft = errors.New("the viewer has left")

// idleLocked reports whether the viewer has no more use for a stream. Input that was kept waiting may give it one again.
func (v *viewer) idleLocked() bool { return v.state.Left && !v.inTransitLocked() && !v.linger }

// retireLocked has whoever is waiting on the host notice if the viewer is idle.
func (v *viewer) retireLocked() {
	wake.Up(v.due)
	v.changedLocked()
}

// startLocked waits for the viewer's first use, so that the host has all that was said until then before it paints.
func (v *viewer) startLocked() {
	if !v.running && !v.idleLocked() && v.ctx.Err() == nil {
		if v.running = v.hub.start(v.run); !v.running {
			v.stop(sessions.ErrShutdown)
		}
	}
}

// run keeps a stream to the host for as long as the viewer needs one.
func (v *viewer) run() {
	defer context.AfterFunc(v.hub.ctx, func() { v.stop(context.Cause(v.hub.ctx)) })()
	for {
		err := v.converse()
		lost := errors.Is(err, roster.ErrOffline) || errors.Is(err, sessions.ErrNotReady)
		if !lost && !errors.Is(err, errLeft) {
			v.stop(err)
		}
		if lost {
			v.awaitReturn(err)
		}
		v.mu.Lock()
		running := v.ctx.Err() == nil && !v.idleLocked()
		v.running = running
		v.mu.Unlock()
		if !running {
			return
		}
	}
}

// awaitReturn waits until the host is worth another try, or the viewer is idle.
func (v *viewer) awaitReturn(cause error) {
	ctx, cancel := context.WithCancel(v.ctx)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() {
		defer cancel()
		_ = v.hub.awaitHost(ctx, v.host) // It fails only with ctx.
	})
	defer cancel()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.away = cause
	v.changedLocked()
	wake.Up(v.news)
	_ = v.awaitLocked(ctx, v.idleLocked)
}

// takeNews returns what Next has to say in place of output.
func (v *viewer) takeNews() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch v.startLocked(); {
	case v.exited:
		return io.EOF
	case v.inDoubt:
		v.inDoubt = false
		return &service.InterruptionError{Text: fmt.Sprintf("Host %s has lost track of your last keys, and may not have had them all", v.host)}
	case v.refusal != "":
		defer func() { v.refusal = "" }()
		return &service.InterruptionError{Text: "Not sent: " + v.refusal}
	case v.away == nil || v.awayTold:
		return nil
	}
	if v.awayTold = true; !v.options.Exact {
		v.sayLocked(func(s *link.ViewState) { s.Repaints++ })
	}
	text := fmt.Sprintf("Host %s is away; this goes on when it is back", v.host)
	if !v.info.ReadOnly {
		text += ", with your keys"
	}
	return &service.InterruptionError{Text: text, Away: true}
}

func (v *viewer) request() link.ViewRequest {
	v.mu.Lock()
	defer v.mu.Unlock()
	// A terminal that was left attached must not clear the marks that came while the host was away.
	v.state.Looking = v.looking && time.Since(v.lastSign) < attention.GazeTime
	o := v.options
	request := link.ViewRequest{
		Session: v.id, Typist: v.typist, ReadOnly: o.ReadOnly, Exact: o.Exact, Keep: o.Keep, FollowSize: o.FollowSize, Passive: o.Passive || v.state.Left,
		ScreenFirst: o.ScreenFirst, Since: o.Since, Position: o.Position, Revisit: v.revisit, State: v.state,
	}
	if v.dirty = false; v.places.shown {
		request.Since, request.Position = new(v.places.offset), v.places.last.String()
	}
	return request
}

// converse serves one stream. It returns errLeft if the viewer is idle.
func (v *viewer) converse() error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancelCause(v.ctx)
	defer cancel(nil)
	attached := make(chan *stream, 1)
	workers.Go(func() { cancel(v.send(ctx, attached)) })

	s, err := v.hub.request(ctx, v.caller, v.host, link.Greeting{Purpose: link.View}, v.request())
	if err != nil {
		return err
	}
	defer s.close()
	r := &reception{viewer: v, stream: s, attached: attached}
	for err == nil {
		err = r.receive()
	}
	return err
}

// send passes on the state and the input, once the host has said how much of that it has.
func (v *viewer) send(ctx context.Context, attached <-chan *stream) error {
	var s *stream
	for {
		select {
		case s = <-attached:
		case <-v.due:
		case <-ctx.Done():
			return nil
		}
		if s == nil {
			continue // Even if it has left: a host that is not told so keeps the viewer for its return.
		}
		v.mu.Lock()
		idle := v.idleLocked()
		frames := v.dueLocked(idle)
		v.mu.Unlock()
		if len(frames) > 0 && s.WriteAll(frames) != nil {
			return s.lost()
		}
		if idle {
			return errLeft
		}
	}
}

// dueLocked puts the state first, since keys give the session the size that it names.
func (v *viewer) dueLocked(idle bool) (frames []wire.Frame) {
	if state := v.state; v.dirty || idle {
		state.Done, v.dirty = idle, false
		text, _ := json.Marshal(state) // It has only numbers and flags.
		frames = append(frames, wire.Frame{Type: wire.Event, Payload: text})
	}
	for _, parcel := range v.bag.take() {
		frames = append(frames, wire.Frame{Type: wire.Data, Payload: parcel})
	}
	return frames
}
