package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/console/probe"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

// confirmTimeout is how long a caller has to show that it is there, and has seen all that it was sent.
const confirmTimeout = time.Second

var errDetached = errors.New("detached")

// A switchError ends one view in order to begin another.
type switchError struct{ to string }

func (e *switchError) Error() string { return "switching to session " + e.to }

// Options say how sessions are shown.
type Options struct {
	sessions.ViewerOptions // less who the viewer is, and its size; with no Display, the terminal is asked

	Prefix  hotkey.Key
	Repaint bool // the screen has been drawn over since Since
	// Piped is for a caller that stands in a pipeline: the end of its input is passed on, and a gap is a failure.
	Piped bool
	// Hint is said after the first output, which would scroll it away.
	Hint string
	// Resume returns the arguments that attach to a session in the same manner again.
	Resume func(id string) []string
}

// A Console is a caller's stay at a terminal, during which it views one session after another.
type Console struct {
	*Peer
	service    *service.Service
	caller     service.Caller
	options    Options
	pacer      *pacer
	scrollback sessions.Scrollback
	// leftAgents takes the caller's SSH agent back from each session that it has switched away from, by id.
	leftAgents map[string]func()

	// These belong to whoever is passing keys.
	probe   probe.Probe
	scanner *hotkey.Scanner
	strokes []hotkey.Stroke // typed, and not yet acted on

	// outputMu keeps what is written in whole pieces, and guards resume.
	outputMu sync.Mutex
	resume   offsetEvent
}

// New returns a console that shows sv's sessions to caller, at peer.
func New(sv *service.Service, caller service.Caller, peer *Peer, options Options) *Console {
	if peer.Terminal == nil {
		options.Prefix = hotkey.None
	}
	caller.Display = options.Display
	return &Console{
		Peer: peer, service: sv, caller: caller, options: options,
		pacer: newPacer(peer.Acknowledge), probe: probe.Knowing(options.Display),
		scanner: hotkey.NewScanner(options.Prefix, commandKeys), leftAgents: map[string]func(){},
	}
}

// Show views the session that ref names, and any that the caller switches to. If the last of them exits, it returns the outcome.
func (c *Console) Show(ctx context.Context, ref string) error {
	return c.show(ctx, ref, c.view)
}

// show is Show, with its own way to view the first session.
func (c *Console) show(ctx context.Context, ref string, view func(ctx context.Context, ref string) error) error {
	defer c.watchTheme(ctx)()
	var pacing sync.WaitGroup
	defer pacing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pacing.Go(func() { c.pacer.run(ctx) })
	defer func() {
		for _, takeBack := range c.leftAgents {
			takeBack()
		}
	}()

	for {
		err := view(ctx, ref)
		next, ok := errors.AsType[*switchError](err)
		if !ok {
			return err
		}
		ref, view, c.options.Since, c.options.Position = next.to, c.view, nil, ""
	}
}

// view shows one session until it exits, the caller detaches, or the returned error.
func (c *Console) view(ctx context.Context, ref string) error {
	v, err := c.join(ref)
	if err != nil {
		return err
	}
	err = c.exchange(ctx, v)
	if _, switching := errors.AsType[*switchError](err); switching {
		if c.leftAgents[v.Session().ID] == nil {
			c.leftAgents[v.Session().ID] = v.LeaveAgent() // What was started there may still need it.
		}
		_ = c.Send(v.MakeWay()) // A broken link fails the next view too.
		return err
	}
	_ = c.Send(v.Leave()) // If the link is broken, err says so.
	if errors.Is(err, errDetached) {
		fmt.Fprintf(c.ErrOut, "[detached from %s]\n", Label(v.Session()))
		return nil
	}
	if !errors.Is(err, sessions.ErrExited) {
		return err
	}

	if c.Terminal != nil && !v.live {
		fmt.Fprintf(c.ErrOut, "[%s has exited]\n", Label(v.Session()))
	}
	// A viewer on a sleeping laptop looks attached, but has not seen the result of its build.
	if c.Terminal != nil && c.pacer.confirm(ctx, confirmTimeout) {
		v.Dismiss()
	}
	if c.options.Piped && v.missed > 0 {
		return fmt.Errorf("%d bytes of output fell in a gap, since they were not read in time", v.missed)
	}
	return service.Outcome(v.Session())
}

// A view is a console's time with one session.
type view struct {
	*service.Viewer
	live   bool           // the program was running when the view began
	shown  bool           // it has sent output; outputMu guards it
	scene  sessions.Scene // as the caller was last told
	missed int64          // bytes in gaps
}

func (c *Console) join(ref string) (*view, error) {
	options := c.options.ViewerOptions
	options.Size, options.Display, options.Scrollback = c.Terminal.Size(), c.caller.Display, &c.scrollback
	viewer, err := c.service.Attach(c.caller, ref, options)
	if err != nil {
		return nil, err
	}
	if c.options.Repaint {
		viewer.Repaint()
	}
	return &view{Viewer: viewer, live: viewer.Session().State == sessions.Running}, nil
}

// exchange passes output one way and keys the other, each at its own pace, until either ends.
func (c *Console) exchange(ctx context.Context, v *view) error {
	session := v.Session()
	events := []any{attachedEvent{
		Type: "attached", ID: session.ID, Viewer: v.Info().ID, ReadOnly: v.Info().ReadOnly,
		Resume: c.options.Resume(session.ID), End: session.Offset,
	}}
	if c.options.Since != nil {
		// Should the link fail before any output, the caller still knows where it is.
		events = append(events, map[string]any{"type": "offset", "offset": *c.options.Since, "position": c.options.Position})
	}
	if err := c.Send(nil, events...); err != nil {
		return err
	}
	if c.Terminal != nil {
		c.Terminal.listen(func(size sessions.Size) { _ = v.Resize(size) }) // A bad size is ignored.
		defer c.Terminal.listen(nil)
	}

	var typing sync.WaitGroup
	defer typing.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if v.live {
		typing.Go(func() {
			if err := c.passKeys(ctx, v); err != nil {
				cancel(err)
			}
		})
	}
	for ctx.Err() == nil {
		if err := c.passOutput(ctx, v); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (c *Console) passOutput(ctx context.Context, v *view) error {
	// An exact viewer has nothing to gain from a short queue: it cannot skip.
	if !v.Exact {
		budget, err := c.pacer.awaitRoom(ctx)
		if err != nil {
			return err
		}
		v.SetBudget(budget)
	}
	output, err := v.Next(ctx)
	if errors.Is(err, io.EOF) {
		return sessions.ErrExited
	}
	if err != nil {
		return err
	}

	c.outputMu.Lock()
	defer c.outputMu.Unlock()
	if events := v.news(output); len(events) > 0 {
		if err := c.Send(nil, events...); err != nil {
			return err
		}
	}
	if output.Gap != (sessions.Gap{}) {
		c.WarnGap(output.Gap)
		v.missed += output.Gap.To - output.Gap.From
	}
	c.resume = offsetEvent{Type: "offset", Offset: output.Offset, Position: output.Position}
	if err := c.Send(output.Data, c.resume); err != nil {
		return err
	}
	if !v.shown && c.options.Hint != "" {
		c.Warnf("%s", c.options.Hint)
	}
	if v.shown = true; !v.Exact {
		c.pacer.sent(len(output.Data))
	}
	return nil
}

// news returns the events that come before output's data.
func (v *view) news(output sessions.Output) (events []any) {
	if now, was := output.Scene, v.scene; now != nil {
		if now.Size != was.Size || now.Yours != was.Yours || now.Pinned != was.Pinned {
			events = append(events, sizeEvent{Type: "size", Size: now.Size, Yours: now.Yours, Pinned: now.Pinned})
		}
		if now.Title != was.Title {
			events = append(events, titleEvent{Type: "title", Title: now.Title})
		}
		if !slices.Equal(now.Viewers, was.Viewers) {
			events = append(events, viewersEvent{Type: "viewers", Viewers: now.Viewers})
		}
		v.scene = *now
	}
	if output.Gap != (sessions.Gap{}) {
		events = append(events, gapEvent{Type: "gap", Gap: output.Gap})
	}
	return events
}
