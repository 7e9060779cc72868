package join

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/console/pace"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

// receiptDelay is how long word of a delivered key waits to ride on its echo.
const receiptDelay = 20 * time.Millisecond

// A view is the stream of one of the hub's viewers.
type view struct {
	viewer  service.Viewer
	typists *typists
	typist  *typist
	frames  *wire.Writer
	marks   *wire.Marks
	summons chan string
	news    chan struct{} // the typist has some
	end     context.CancelCauseFunc

	state  link.ViewState // belongs to whoever hears the hub
	budget atomic.Int64   // of the link beyond the hub
	left   atomic.Bool
	told   atomic.Int64 // how many parcels the hub knows to be delivered
}

func (v *visit) view(ctx context.Context, stream wire.Stream, caller service.Caller) error {
	var request link.ViewRequest
	frame, err := stream.Opening()
	if err == nil {
		err = frame.Decode("OPEN", &request)
	}
	if err != nil {
		return err
	}
	viewer, err := v.Service.Attach(caller, request.Session, optionsOf(request))
	if err != nil {
		return err
	}
	w := &view{viewer: viewer, typists: &v.typists, frames: wire.NewWriter(stream), summons: make(chan string, 1), news: make(chan struct{}, 1)}
	w.marks = wire.NewMarks(w.frames)
	w.state = link.ViewState{Size: request.State.Size, Display: request.State.Display}
	defer w.leave()
	ctx, w.end = context.WithCancelCause(ctx)
	defer w.end(nil)

	var received int64
	w.typist, received = v.typists.claim(request.Typist+" "+viewer.ID(), caller.Name+" "+viewer.ID(), w)
	defer v.typists.release(w.typist, w)
	if err := w.heed(request.State); err != nil {
		return err
	}
	attached := link.ViewEvent{
		Type: link.Attached, Session: new(roster.Brief(viewer.Session())), Viewer: new(viewer.Info()), Received: received, Tally: w.typist.tally,
		Overtaken: w.typist.trail.resume(),
	}
	if err := w.send(nil, attached); err != nil {
		return err
	}
	if err = w.converse(ctx, stream); errors.Is(err, sessions.ErrKicked) {
		w.typist.stop()
	}
	return err
}

func optionsOf(r link.ViewRequest) sessions.ViewerOptions {
	options := sessions.ViewerOptions{
		Size: r.State.Size, Display: r.State.Display, ReadOnly: r.ReadOnly, Exact: r.Exact, Keep: r.Keep,
		FollowSize: r.FollowSize, Passive: r.Passive, ScreenFirst: r.ScreenFirst,
		Since: r.Since, Position: r.Position, Scrollback: new(sessions.Scrollback),
	}
	options.Scrollback.Recall(r.Session[strings.LastIndex(r.Session, "/")+1:], r.Revisit)
	return options
}

// converse lasts until the hub closes the stream, which may be a while after the program's exit or the viewer's leaving.
func (w *view) converse(ctx context.Context, stream wire.Stream) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := stream.Listen(ctx, w.hear)
	defer stop()
	pacer := pace.New(w.marks.Acknowledge)
	workers.Go(func() { pacer.Run(ctx) })
	workers.Go(func() { w.report(ctx) })

	var err error
	for err == nil {
		err = w.passOutput(ctx, pacer)
	}
	if errors.Is(err, io.EOF) {
		err = w.send(nil, link.ViewEvent{Type: link.Ended, Session: new(roster.Brief(w.viewer.Session()))})
	}
	if err != nil && !w.left.Load() {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (w *view) passOutput(ctx context.Context, pacer *pace.Pacer) error {
	if !w.viewer.Exact() {
		budget, err := pacer.AwaitRoom(ctx)
		if err != nil {
			return err
		}
		w.viewer.SetBudget(min(budget, cmp.Or(int(w.budget.Load()), budget)))
	}
	output, err := w.viewer.Next(ctx)
	if err != nil {
		return err
	}
	event := link.ViewEvent{Type: link.Output, Gap: output.Gap, Offset: output.Offset, Position: &output.Position, Earlier: output.Earlier, Mouse: w.viewer.TracksMouse()}
	if output.Scene != nil {
		event.Scene = new(roster.CleanScene(*output.Scene))
	}
	if err = w.send(output.Data, event); !w.viewer.Exact() {
		pacer.Sent(len(output.Data))
	}
	return err
}

func (w *view) send(data []byte, event link.ViewEvent) error {
	event.Delivered, _ = w.typist.progress()
	w.told.Store(event.Delivered)
	return w.frames.WriteBytes(wire.Data, data, event)
}

// report sends the news that comes with no output. A failed write is left for the listener to notice.
func (w *view) report(ctx context.Context) {
	var due <-chan time.Time
	for {
		select {
		case id := <-w.summons:
			_ = w.send(nil, link.ViewEvent{Type: link.Summons, Session: &sessions.Info{ID: id}})
		case <-w.news:
			if err := w.typist.takeRefusal(); err != nil {
				_ = w.send(nil, link.ViewEvent{Type: link.Refused, Reason: err.Error()})
			} else if _, bulk := w.typist.progress(); bulk || w.left.Load() {
				_ = w.send(nil, link.ViewEvent{Type: link.Receipt})
			} else if due == nil {
				due = time.After(receiptDelay)
			}
		case <-due:
			if delivered, _ := w.typist.progress(); delivered != w.told.Load() {
				_ = w.send(nil, link.ViewEvent{Type: link.Receipt})
			}
			due = nil
		case <-ctx.Done():
			return
		}
	}
}

func (w *view) hear(_ context.Context, frame wire.Frame) error {
	switch frame.Type {
	case wire.Data:
		err := w.typist.receive(w, frame.Payload)
		if err == nil && sessions.IsTyping(frame.Payload[1:]) {
			w.typists.noteTyping(w.typist)
		}
		return err
	case wire.Mark:
		w.marks.Echoed(frame.Payload)
	case wire.Event:
		var state link.ViewState
		if err := frame.Decode("EVENT", &state); err != nil {
			return err
		}
		return w.heed(state)
	}
	return nil
}

// heed acts on what has changed.
func (w *view) heed(now link.ViewState) (err error) {
	was := w.state
	w.state = now
	w.budget.Store(int64(now.Budget))
	if !w.left.Load() {
		err = w.adjust(was, now)
	}
	if now.Left {
		w.leave()
	}
	if now.Dismissed && !was.Dismissed {
		w.viewer.Dismiss()
	}
	if now.Done {
		w.typist.stop()
	}
	return err
}

func (w *view) adjust(was, now link.ViewState) error {
	if !reflect.DeepEqual(now.Display, was.Display) {
		w.viewer.SetDisplay(now.Display)
	}
	if now.Repaints != was.Repaints {
		w.viewer.Repaint()
	}
	if now.Looking != was.Looking || now.Glances != was.Glances {
		w.viewer.SetLooking(now.Looking)
	}
	if now.Summonable && !was.Summonable {
		w.viewer.SetSummons(w.summons)
	}
	if now.Size != was.Size {
		return w.viewer.Resize(now.Size)
	}
	return nil
}

func (w *view) leave() {
	if !w.left.Swap(true) {
		w.viewer.Leave()
	}
}
