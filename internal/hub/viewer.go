package hub

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/wake"
	"github.com/panemux/panemux/sessions"
)

const (
	// joinTime is how long a host that is online has to attach a viewer whose caller is waiting.
	joinTime = 15 * time.Second
	// dismissTime is how long a viewer that has left an exited session keeps its stream, in case it is to dismiss it.
	dismissTime = 5 * time.Second
)

// A viewer is the [service.Viewer] of a host's session. It outlasts the links to that host: see viewing.go for their side of it.
type viewer struct {
	hub     *Hub
	caller  service.Caller
	host    string
	id      string
	typist  string
	options sessions.ViewerOptions
	revisit string

	ctx     context.Context // ends when nothing more is to be shown or sent
	stop    context.CancelCauseFunc
	outputs chan sessions.Output
	news    chan struct{} // Next has something else to look at
	due     chan struct{} // there is something to send
	gone    chan struct{} // closed when it leaves

	mu      sync.Mutex
	changed chan struct{} // closed when it joins, goes away, or has input delivered
	state   link.ViewState
	dirty   bool // state has changed since it was sent
	bag     postbag
	running bool
	linger  bool // for a Dismiss

	session  sessions.Info
	info     sessions.ViewerInfo
	summons  chan<- string
	looking  bool
	lastSign time.Time // of its user
	mouse    bool

	joined, exited bool
	away           error // why it has no stream, if it is known to have none
	awayTold       bool
	inDoubt        bool   // keys may have been lost, and its user has not been told
	refusal        string // why the host has dropped input, until its user is told

	places places
}

// places say what a viewer's terminal has been shown.
type places struct {
	shown       bool
	offset      int64
	first, last sessions.Position
}

// View implements [service.Links].
func (h *Hub) View(c service.Caller, session sessions.Info, options sessions.ViewerOptions) service.Viewer {
	v := &viewer{
		hub: h, caller: c, host: session.Host, id: session.ID, typist: rand.Text(), options: options, session: session,
		outputs: make(chan sessions.Output), news: make(chan struct{}, 1), due: make(chan struct{}, 1),
		gone: make(chan struct{}), changed: make(chan struct{}),
		state: link.ViewState{Size: options.Size, Display: options.Display},
		info:  sessions.ViewerInfo{Name: c.Name, Door: service.DoorHub, ReadOnly: options.ReadOnly, Since: time.Now()},
	}
	if options.Scrollback != nil {
		v.revisit = options.Scrollback.LeftAt(v.id)
	}
	if at := new(sessions.Position); options.Since != nil && at.UnmarshalText([]byte(options.Position)) == nil {
		v.places = places{shown: true, offset: *options.Since, first: *at, last: *at}
	}
	v.ctx, v.stop = context.WithCancelCause(context.Background()) // run ties it to the hub's, while it needs to be.
	return v
}

func (v *viewer) changedLocked() {
	close(v.changed)
	v.changed = make(chan struct{})
}

// awaitLocked unlocks until ready is true. It fails when ctx or the viewer ends.
func (v *viewer) awaitLocked(ctx context.Context, ready func() bool) (err error) {
	for err == nil && !ready() {
		changed := v.changed
		v.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-v.ctx.Done():
			err = context.Cause(v.ctx)
		}
		v.mu.Lock()
	}
	return err
}

// say changes the state, which the host is then told.
func (v *viewer) say(change func(*link.ViewState)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sayLocked(change)
}

func (v *viewer) sayLocked(change func(*link.ViewState)) {
	was := v.state
	if change(&v.state); v.state != was {
		v.dirty = true
		wake.Up(v.due)
	}
}

func (v *viewer) ID() string  { return v.id }
func (v *viewer) Exact() bool { return v.options.Exact }

func (v *viewer) Session() sessions.Info {
	listed, ok := v.hub.service.Roster.Session(v.id)
	v.mu.Lock()
	defer v.mu.Unlock()
	if ok && (v.session.State == sessions.Running || listed.State != sessions.Running) { // The roster may be a moment behind.
		listed.Offset = max(listed.Offset, v.session.Offset)
		v.session = listed
	}
	return v.session
}

func (v *viewer) Info() sessions.ViewerInfo {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.info
}

func (v *viewer) TracksMouse() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mouse
}

// Joined fails as offline only if the roster says so too, as its caller may go by that to know when to try again.
func (v *viewer) Joined(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, joinTime, fmt.Errorf("host %s has not answered in %v", v.host, joinTime))
	defer cancel()
	var offline error
	v.mu.Lock()
	defer v.mu.Unlock()
	v.startLocked()
	err := v.awaitLocked(ctx, func() bool {
		if host, known := v.hub.service.Roster.Host(v.host); known && !host.Online && !v.joined {
			offline = host.Unreachable()
		}
		return v.joined || offline != nil
	})
	if v.joined || offline != nil {
		return offline
	}
	return err
}

func (v *viewer) Next(ctx context.Context) (sessions.Output, error) {
	for {
		if err := v.takeNews(); err != nil {
			return sessions.Output{}, err
		}
		select {
		case output := <-v.outputs:
			v.showed(output)
			return output, nil
		case <-v.news:
		case <-v.gone:
			return sessions.Output{}, errLeft
		case <-v.ctx.Done():
			return sessions.Output{}, context.Cause(v.ctx)
		case <-ctx.Done():
			return sessions.Output{}, context.Cause(ctx)
		}
	}
}

// showed is called at both ends of each handing over, since either may be the first to need it.
func (v *viewer) showed(output sessions.Output) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.places.shown {
		v.places.first = output.Position
	}
	v.places.shown, v.places.offset, v.places.last = true, output.Offset, output.Position
}

func (v *viewer) SetBudget(bytes int) { v.say(func(s *link.ViewState) { s.Budget = bytes }) }

func (v *viewer) SetDisplay(display sessions.Display) {
	v.say(func(s *link.ViewState) { s.Display = display })
}

func (v *viewer) Resize(size sessions.Size) error {
	if err := size.Validate(); err != nil {
		return err
	}
	v.say(func(s *link.ViewState) { s.Size = size })
	return nil
}

// Repaint brings back the word that the host is away, if it is: nothing else can be painted then.
func (v *viewer) Repaint() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sayLocked(func(s *link.ViewState) { s.Repaints++ })
	v.awayTold = false
	wake.Up(v.news)
}

func (v *viewer) SetLooking(looking bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.looking, v.lastSign = looking, time.Now()
	v.sayLocked(func(s *link.ViewState) { s.Looking, s.Glances = looking, s.Glances+1 })
}

func (v *viewer) SetSummons(summons chan<- string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.summons = summons
	v.sayLocked(func(s *link.ViewState) { s.Summonable = summons != nil })
}

func (v *viewer) Type(ctx context.Context, p []byte) error  { return v.post(ctx, link.Typed, p) }
func (v *viewer) Send(ctx context.Context, p []byte) error  { return v.post(ctx, link.Late, p) }
func (v *viewer) Paste(ctx context.Context, p []byte) error { return v.post(ctx, link.PasteEnd, p) }

func (v *viewer) Offer(p []byte) int {
	now, cancel := context.WithCancel(context.Background())
	if cancel(); v.post(now, link.Typed, p) != nil {
		return 0
	}
	return len(p)
}

func (v *viewer) EndInput(ctx context.Context) error {
	if err := v.post(ctx, link.InputEnd, nil); err != nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// post returns once the input is on its way, or is being kept for a host that is away. It keeps none for a screen that was never shown.
func (v *viewer) post(ctx context.Context, kind link.ParcelKind, p []byte) error {
	interrupt := kind.Interrupts(p)
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.info.ReadOnly:
		return sessions.ErrReadOnly
	case v.exited:
		return sessions.ErrExited
	case len(p) > link.MaxInput:
		return fmt.Errorf("%w: a host takes %d MiB in one piece", sessions.ErrLimit, link.MaxInput>>20)
	case v.away != nil && !v.joined:
		return v.away
	case v.away != nil && interrupt:
		v.bag.dropUnsent()
	}
	room := link.InputWindow
	if interrupt {
		room *= 2 // It must get to the host, to overtake what waits there.
	}
	if err := v.awaitLocked(ctx, func() bool { return v.bag.size < room || v.exited }); err != nil || v.exited {
		return err
	}
	if sessions.IsTyping(p) {
		v.lastSign = time.Now()
		v.sayLocked(func(s *link.ViewState) { s.Looking = v.looking })
	}
	v.bag.add(kind, p)
	v.startLocked()
	wake.Up(v.due)
	return nil
}

func (v *viewer) InTransit() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.inTransitLocked() || v.inDoubt
}

func (v *viewer) inTransitLocked() bool { return len(v.bag.parcels) > 0 && !v.exited }

func (v *viewer) Settle(ctx context.Context) (arrived bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	_ = v.awaitLocked(ctx, func() bool { return !v.inTransitLocked() }) // What counts is what is left.
	arrived = !v.inTransitLocked() && !v.inDoubt
	v.bag = postbag{}
	v.retireLocked()
	return arrived
}

func (v *viewer) Leave() (goodbye []byte) {
	at := v.leave()
	if !at.shown || v.options.Exact && v.options.Size == (sessions.Size{}) {
		return nil
	}
	return sessions.Goodbye(at.last.String())
}

func (v *viewer) MakeWay() (goodbye []byte) {
	at := v.leave()
	if !at.shown {
		return nil
	}
	scrollback := v.options.Scrollback
	if scrollback == nil {
		scrollback = new(sessions.Scrollback)
	}
	return scrollback.MakeWay(v.id, at.first, at.last)
}

func (v *viewer) leave() places {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state.Left {
		return v.places
	}
	close(v.gone)
	v.looking = false
	v.sayLocked(func(s *link.ViewState) { s.Left, s.Looking = true, false })
	if v.linger = v.session.State != sessions.Running; v.linger {
		time.AfterFunc(dismissTime, func() {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.linger = false
			v.retireLocked()
		})
	}
	v.retireLocked()
	return v.places
}

func (v *viewer) Dismiss() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.linger = false
	v.sayLocked(func(s *link.ViewState) { s.Dismissed = true })
}

// LeaveAgent does nothing, as no agent is forwarded through a hub.
func (*viewer) LeaveAgent() (takeBack func()) { return func() {} }
