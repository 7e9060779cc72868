package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panemux/panemux/internal/console/pace"
	"github.com/panemux/panemux/internal/console/probe"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

var errDetached = errors.New("detached")

// A switchError ends one stage in order to begin another.
type switchError struct {
	to   string
	desk bool // even if the session is in no layout
}

func (e *switchError) Error() string { return "switching to session " + e.to }

// Options say how sessions are shown.
type Options struct {
	sessions.ViewerOptions // less who the viewer is, and its size; with no Display, the terminal is asked

	Prefix   hotkey.Key
	Bindings Bindings
	Layouts  bool // a session is shown with those that it is split with
	Repaint  bool // the screen has been drawn over since Since
	// Notifications are how the terminal is told that another session needs its user.
	Notifications Notifications
	// Piped is for a caller that stands in a pipeline: the end of its input is passed on, and a gap is a failure.
	Piped bool
	// Summon is for a caller inside a session: whoever typed its command there is switched, if they can be.
	Summon bool
	// Background is for a terminal that nobody is looking at, until the link says otherwise.
	Background bool
	// NoWait ends the call when the session's host is away, for a caller that says so itself and keeps its own keys.
	NoWait bool
	// Hint is said after the first output, which would scroll it away.
	Hint string
	// Visited are the sessions that had the focus before the link failed, latest first.
	Visited []string
	// Resume returns the arguments that attach to a session in the same manner again.
	Resume func(id string, visited []string) []string
}

// A Console is a caller's stay at a terminal, during which one stage follows another.
type Console struct {
	*Peer
	service    *service.Service
	caller     service.Caller
	options    Options
	pacer      *pace.Pacer
	herald     *herald // nil if the caller is not to be told
	scrollback sessions.Scrollback
	summons    chan string // the id that `attach` was given, inside a session
	// leftAgents takes the caller's SSH agent back from each session that it has switched away from, by id.
	leftAgents map[string]func()
	// inTransit are the viewers that have left with input still on its way to a host.
	inTransit []service.Viewer

	// These belong to whoever is passing keys.
	probe          probe.Probe
	scanner        *hotkey.Scanner
	strokes        []hotkey.Stroke // typed, and not yet acted on
	layouts        []layout.Tree
	layoutsChanged <-chan struct{}
	visited        []string        // the sessions that have had the focus, latest first
	zoomed         map[string]bool // the sessions that hide the rest of their layouts
	copied         string
	mouseLingers   bool   // no key has come since a desk had the mouse, so its reports may still be on their way
	greeting       notice // waits for the stage to be shown
	outboxes       outboxes
	receipts       receipts
	pour           pour
	beneath        beneath
	gaze           gaze
	onlyHost       string // whose sessions the first switcher is narrowed to

	shown atomic.Bool // the stage has sent output

	// outputMu keeps what is written in whole pieces, and guards resume.
	outputMu sync.Mutex
	resume   offsetEvent
}

// New returns a console that shows sv's sessions to caller, at peer.
func New(sv *service.Service, caller service.Caller, peer *Peer, options Options) *Console {
	if peer.Terminal == nil {
		options.Prefix, options.Layouts, options.Summon = hotkey.None, false, false
	}
	caller.Display = options.Display
	c := &Console{
		Peer: peer, service: sv, caller: caller, options: options,
		pacer: pace.New(peer.Acknowledge), probe: probe.Knowing(options.Display),
		scanner: hotkey.NewScanner(options.Prefix), leftAgents: map[string]func(){}, zoomed: map[string]bool{},
		receipts: newReceipts(peer.Receipts),
	}
	c.gaze.looking = peer.Terminal != nil && !options.Background
	for _, id := range slices.Backward(options.Visited) {
		c.visit(id)
	}
	if options.Prefix != hotkey.None { // Without it there would be no way back.
		c.summons = make(chan string, 1)
	}
	return c
}

// Choose is Show for a caller who has named no session: it opens the switcher, unless there is nothing
// to choose between. With create, it starts a session if there are none. Unless host is "", only its sessions count.
func (c *Console) Choose(ctx context.Context, host string, create bool) error {
	all, err := c.service.List(c.caller)
	all = slices.DeleteFunc(all, func(session sessions.Info) bool { return host != "" && session.Host != host })
	mayCreate := c.service.MaySomewhere(c.caller, keys.Create)
	switch {
	case err != nil:
		return err
	case len(all) == 0 && !create:
		return fmt.Errorf("%w: there are none to attach to", sessions.ErrNotFound)
	case len(all) == 1 && (!mayCreate || c.Terminal == nil):
		return c.Show(ctx, all[0].ID)
	case len(all) > 0 && c.Terminal == nil:
		return fmt.Errorf("there are %d sessions: name one, or use ssh -t to choose", len(all))
	}
	if mayCreate {
		c.Inquire(ctx)
	}
	if len(all) > 0 {
		c.onlyHost = host
		return c.show(ctx, func(ctx context.Context) error { return c.showDesk(ctx, "") })
	}
	session, err := c.begin(service.Order{Host: host}, c.Terminal.Size())
	if err != nil {
		return err
	}
	return c.Show(ctx, session.ID)
}

// Show views the session that ref names, and any that the caller switches to. If the last of them exits, it returns the outcome.
func (c *Console) Show(ctx context.Context, ref string) error {
	if c.options.Summon {
		if went, err := c.service.Summon(c.caller, ref); went || err != nil {
			return err
		}
	}
	return c.show(ctx, func(ctx context.Context) error {
		err := c.view(ctx, ref)
		if errors.Is(err, sessions.ErrNotFound) && len(c.options.Visited) > 0 { // It went while the link was down.
			if next := c.fallback(); next != "" {
				return &switchError{to: next}
			}
		}
		return err
	})
}

// show runs a stage, and each that it switches to.
func (c *Console) show(ctx context.Context, first func(context.Context) error) error {
	defer c.watchTheme(ctx)()
	defer c.startHerald()()
	var pacing sync.WaitGroup
	defer pacing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pacing.Go(func() { c.pacer.Run(ctx) })
	pacing.Go(func() { c.receipts.run(ctx, c.Peer) })
	defer func() {
		for _, takeBack := range c.leftAgents {
			takeBack()
		}
	}()
	defer c.settleInput(ctx)
	c.outboxes = outboxes{ctx: ctx, held: map[string]*outbox{}}
	defer func() {
		for id := range c.outboxes.held {
			if c.outboxes.discard(id) {
				c.Warnf("session %s was not reading, and the rest of what you sent it is dropped", id)
			}
		}
	}()

	if lost, ok := parseDeskPosition(c.options.Position); ok {
		c.clearDesk(lost)
	}
	for err := first(ctx); ; {
		next, ok := errors.AsType[*switchError](err)
		if !ok {
			return err
		}
		if c.options.Since, c.options.Position, c.options.ScreenFirst = nil, "", false; next.desk {
			err = c.showDesk(ctx, next.to)
		} else if err = c.view(ctx, next.to); errors.Is(err, roster.ErrOffline) {
			err = &switchError{to: next.to, desk: true} // A desk can wait for the host.
		}
	}
}

// clearDesk takes away a desk that lost its link. It has no scrollback to keep whole, so it is painted afresh.
func (c *Console) clearDesk(lost deskPosition) {
	c.options.Since, c.options.Position, c.beneath = nil, "", lost.beneath
	c.scrollback.Recall(lost.beneath.session, lost.beneath.position)
	if lost.covered {
		c.greeting = notice{"The link failed, and closed what was open. No keys were sent.", noticeTime}
	}
	_ = c.Send(lost.painter().MakeWay(nil)) // A broken link fails the stage too.
}

// view shows a session on the stage that suits it. A viewer that resumes first goes on from where it was.
func (c *Console) view(ctx context.Context, ref string) error {
	if c.loadLayouts(); len(c.layouts) > 0 && c.options.Since == nil {
		session, err := c.service.Describe(c.caller, ref)
		if err != nil {
			return err
		}
		if layout.Of(c.layouts, session.ID).IsSplit() {
			return c.showDesk(ctx, session.ID)
		}
	}
	return c.showLone(ctx, ref)
}

func (c *Console) attach(ref string, options sessions.ViewerOptions) (service.Viewer, error) {
	viewer, err := c.service.Attach(c.caller, ref, options)
	if err == nil {
		viewer.SetSummons(c.summons)
	}
	return viewer, err
}

func (c *Console) attachedTo(v service.Viewer) attachedEvent {
	return attachedEvent{
		Type: "attached", ID: v.ID(), Viewer: v.Info().ID, ReadOnly: v.Info().ReadOnly,
		Resume: c.resumeArgs(v.ID()), End: v.Session().Offset, Receipts: c.Receipts,
	}
}

func (c *Console) resumeArgs(id string) []string {
	const most = 16
	others := slices.DeleteFunc(slices.Clone(c.visited), func(other string) bool { return other == id })
	return c.options.Resume(id, others[:min(len(others), most)])
}

// left is for a viewer that the caller has turned away from.
func (c *Console) left(v service.Viewer) {
	c.inTransit = slices.DeleteFunc(append(c.inTransit, v), func(v service.Viewer) bool { return !v.InTransit() })
}

// settleInput gives input a moment to reach its hosts, and says if any has not.
func (c *Console) settleInput(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), confirmTimeout)
	defer cancel()
	for _, v := range c.inTransit {
		if !v.Settle(ctx) {
			c.Warnf("the last of what you typed may not have reached %s", Label(v.Session()))
		}
	}
}

// keepAgent leaves the caller's SSH agent with a session that it turns away from: what was started there may still need it.
func (c *Console) keepAgent(v service.Viewer) {
	if c.leftAgents[v.ID()] == nil {
		c.leftAgents[v.ID()] = v.LeaveAgent()
	}
}
