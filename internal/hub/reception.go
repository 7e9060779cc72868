package hub

import (
	"cmp"
	"fmt"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

const (
	// maxOutput is above the longest history that a viewer is painted at once.
	maxOutput = 64 << 20
	// idleBuffer is the most that is kept of a buffer between outputs.
	idleBuffer = 256 << 10
)

// A reception takes what a host sends to a viewer on one stream.
type reception struct {
	viewer   *viewer
	stream   *stream
	attached chan<- *stream // nil once it has been

	// An honest host has taken out the queries already. A terminal's answer to one would be typed into whatever has the focus by then.
	filter vt.QueryFilter
	// data gathers the next output, while the viewer's caller may still be using spare.
	data, spare []byte
}

func (r *reception) receive() error {
	frame, err := r.stream.receive()
	if err != nil {
		return err
	}
	switch frame.Type {
	case wire.Data:
		if r.data = r.filter.Append(r.data, frame.Payload); len(r.data) > maxOutput {
			return r.malformed("an output of over %d MiB", maxOutput>>20)
		}
	case wire.Event:
		var event link.ViewEvent
		if err := r.stream.decode(frame, &event); err != nil {
			return err
		}
		return r.take(event)
	case wire.Mark:
		if r.stream.Write(wire.Mark, frame.Payload) != nil {
			return r.stream.lost()
		}
	case wire.Exit:
		return cmp.Or(r.stream.outcome(frame), r.stream.lost())
	}
	return nil
}

func (r *reception) malformed(format string, args ...any) error {
	return r.stream.malformed(fmt.Errorf("%w: %s", wire.ErrMalformed, fmt.Sprintf(format, args...)))
}

func (r *reception) take(event link.ViewEvent) error {
	if (event.Type == link.Attached) != (r.attached != nil) {
		return r.malformed("an event out of turn")
	}
	if event.Type == link.Attached {
		return r.attach(event)
	}
	v := r.viewer
	v.mu.Lock()
	if v.bag.delivered(event.Delivered) {
		v.retireLocked()
	}
	v.mu.Unlock()
	switch event.Type {
	case link.Output:
		return r.show(event)
	case link.Ended:
		return r.end(event)
	case link.Summons:
		r.summon(event)
	case link.Refused:
		v.mu.Lock()
		defer v.mu.Unlock()
		v.refusal = roster.Text(event.Reason, maxReason)
		wake.Up(v.news)
	}
	return nil
}

// session returns the one that an event tells of, which may be any of this host's.
func (r *reception) session(event link.ViewEvent) (session sessions.Info, ok bool) {
	if event.Session == nil {
		return session, false
	}
	return roster.Clean(r.viewer.host, *event.Session)
}

func (r *reception) attach(event link.ViewEvent) error {
	v := r.viewer
	session, ok := r.session(event)
	if !ok || session.ID != v.id || event.Viewer == nil {
		return r.malformed("news of another session")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.session, v.info = session, roster.CleanViewers([]sessions.ViewerInfo{*event.Viewer})[0]
	v.info.ReadOnly = v.info.ReadOnly || v.options.ReadOnly
	v.inDoubt = v.bag.resume(event.Tally, event.Received) || v.inDoubt
	if event.Overtaken && v.bag.dropUnreceived() {
		v.refusal = "the keys that were kept, since you have typed in another terminal"
		wake.Up(v.due)
	}
	v.bag.delivered(event.Delivered)
	v.joined, v.away, v.awayTold = true, nil, false
	v.changedLocked()
	wake.Up(v.news)
	r.attached <- r.stream
	r.attached = nil
	return nil
}

func (r *reception) show(event link.ViewEvent) error {
	if event.Position == nil {
		return r.malformed("an output with no position")
	}
	v := r.viewer
	output := sessions.Output{
		Gap: event.Gap, Data: r.data, Unfinished: r.filter.InString(),
		Offset: max(event.Offset-int64(r.filter.Held()), 0), Position: *event.Position, Earlier: event.Earlier,
	}
	if event.Scene != nil {
		output.Scene = new(roster.CleanScene(*event.Scene))
	}
	v.mu.Lock()
	v.mouse = event.Mouse
	v.mu.Unlock()
	select {
	case v.outputs <- output:
		v.showed(output)
		r.data, r.spare = r.spare, r.data
	case <-v.gone:
	case <-r.stream.ctx.Done():
		return r.stream.lost()
	}
	if r.data = r.data[:0]; cap(r.data) > idleBuffer {
		r.data = nil
	}
	return nil
}

// end lets the roster hear of the exit first, since the viewer's caller goes on to look there.
func (r *reception) end(event link.ViewEvent) error {
	v := r.viewer
	session, ok := r.session(event)
	if !ok || session.ID != v.id {
		return r.malformed("news of another session")
	}
	v.hub.sync(r.stream.ctx, v.host, v.id)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.session, v.exited = session, true
	v.retireLocked()
	wake.Up(v.news)
	return nil
}

// summon takes a viewer only to another session of the same host.
func (r *reception) summon(event link.ViewEvent) {
	v := r.viewer
	v.mu.Lock()
	summons := v.summons
	v.mu.Unlock()
	if session, ok := r.session(event); ok {
		v.hub.sync(r.stream.ctx, v.host, session.ID)
		select {
		case summons <- session.ID:
		default:
		}
	}
}
