package sessions

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// MaxViewers is the most viewers that one session has. Read-only ones do not count against
// one who may type, or a guest could shut the owner out.
const MaxViewers = 500

var errLeft = errors.New("the viewer has left")

// ViewerOptions say who attaches, and how.
type ViewerOptions struct {
	Name, Door string // shown to the other viewers

	// Size is that of the viewer's terminal. A viewer without one is drawn for at the session's size.
	Size Size
	// FollowSize makes Size a wish: the viewer's terminal takes whatever size the Scene has.
	FollowSize bool
	// Passive viewers give the session their size only by typing.
	Passive bool
	// Display is what is known so far of the viewer's terminal.
	Display Display
	// Scrollback, if set, keeps a terminal that comes back to the session from getting its history again.
	Scrollback *Scrollback
	// ScreenFirst leaves most of the history out of the first paint, for [Session.Earlier].
	ScreenFirst bool

	ReadOnly bool
	// Exact viewers get every byte, and slow the program down. A read-only viewer is never exact.
	Exact bool
	// Keep leaves the session listed after its exit, even if someone dismisses it.
	Keep bool

	// Since and Position, from an earlier Output, resume a viewer whose terminal still shows
	// what it did then. Without Since, the viewer is first painted the history and screen.
	Since    *int64
	Position string

	// AgentSocket reaches the viewer's SSH agent, for the session to use while it is attached.
	AgentSocket string
}

// A Viewer is one attachment to a session. One goroutine calls Next, while others may type and resize.
type Viewer struct {
	session *Session
	options ViewerOptions
	info    ViewerInfo

	// These belong to the caller of Next.
	filter       vt.QueryFilter
	raw, output  []byte
	recollection recollection

	// Session.mu guards the rest.
	reader   reader
	wish     Size // the size that it would give the session
	size     Size // the size of its terminal
	painter  *vt.Painter
	greeted  bool  // its terminal has been given a screen
	stale    bool  // its terminal has been resized since
	epoch    int   // the session's epoch while it is fed raw bytes; 0 while it is painted
	painted  int64 // the end of the journal when it was last painted
	drawn    int   // the session's epoch then
	scene    int   // Session.scene when it was last told
	budget   int   // bytes that its link carries without a noticeable wait
	caughtUp int64
	syncEnd  time.Time // when it stops waiting for a frame to be finished
	flood    flood
	rerun    rerun
	lap      lap
	heard    int64 // signals that it has been given, or that came before it
	display  Display
	claim    claim
	witness  bool // it attached while the program ran
	ended    error
}

// Attach adds a viewer. The caller must call its Leave.
func (s *Session) Attach(options ViewerOptions) (*Viewer, error) {
	if options.Size != (Size{}) {
		if err := options.Size.Validate(); err != nil {
			return nil, err
		}
	}
	options.Exact = options.Exact && !options.ReadOnly
	options.FollowSize = options.FollowSize || options.Size == Size{}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return nil, s.failure
	}
	rivals := 0
	for _, other := range s.viewers {
		if options.ReadOnly || !other.options.ReadOnly {
			rivals++
		}
	}
	if rivals >= MaxViewers {
		return nil, fmt.Errorf("%w: the session has %d viewers", ErrLimit, MaxViewers)
	}
	v := &Viewer{
		session: s, options: options, wish: options.Size, size: options.Size,
		scene: -1, budget: defaultBudget, witness: !s.exited(), display: options.Display,
		claim: claim{active: !options.Passive}, heard: s.screen.Position().Signals(),
		reader: reader{offset: s.settled.offset, exact: options.Exact},
	}
	if options.FollowSize {
		v.size = s.facts.Size
	}
	v.painter = vt.NewPainter(v.size.Cols, v.size.Rows)
	if options.Since != nil {
		if err := v.resumeLocked(*options.Since, options.Position); err != nil {
			return nil, err
		}
	}
	if options.Scrollback != nil && !v.greeted {
		options.Scrollback.enterLocked(v)
	}
	v.caughtUp = v.reader.offset
	s.admitLocked(v)
	return v, nil
}

func (s *Session) admitLocked(v *Viewer) {
	s.attaches++
	v.info = ViewerInfo{ID: strconv.Itoa(s.attaches), Name: v.options.Name, Door: v.options.Door, ReadOnly: v.options.ReadOnly, Since: time.Now()}
	alone := s.heirLocked() == nil
	if s.viewers = append(s.viewers, v); alone && v.claim.active {
		v.takeSizeLocked()
	}
	s.addReaderLocked(&v.reader)
	s.viewersChangedLocked(v)
}

func (s *Session) expelLocked(v *Viewer, cause error) {
	if v.ended != nil {
		return
	}
	v.ended = cause
	v.reader.wakeLocked()
	s.viewers = slices.DeleteFunc(s.viewers, func(other *Viewer) bool { return other == v })
	s.removeReaderLocked(&v.reader)
	if s.typist == v {
		s.passSizeLocked()
	}
	s.kept = s.kept || v.options.Keep && s.exited()
	s.viewersChangedLocked(v)
}

func (s *Session) viewersChangedLocked(v *Viewer) {
	if v.options.AgentSocket != "" {
		s.facts.Spec.AgentSocket = ""
	}
	if v.ended == nil {
		s.lendAgentLocked(&v.options.AgentSocket)
	} else {
		s.returnAgentLocked(&v.options.AgentSocket)
	}
	s.lendDisplayLocked()
	s.listing.viewers.Store(new(s.viewerInfosLocked()))
	// The others are told with the next update: a crowd arriving would otherwise cost its size cubed.
	s.crowdChanged = true
	s.changedLocked()
}

func (s *Session) sceneChangedLocked() {
	s.scene++
	s.wakeAllLocked()
	s.changedLocked()
}

// Kick ends the viewer with this id or name, or every viewer if ref is empty.
func (s *Session) Kick(ref string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	kicked := slices.DeleteFunc(slices.Clone(s.viewers), func(v *Viewer) bool {
		return ref != "" && ref != v.info.ID && ref != v.info.Name
	})
	if ref != "" && len(kicked) == 0 {
		return fmt.Errorf("session %s has no viewer %.100q", s.id, ref)
	}
	for _, v := range kicked {
		v.claim.active = false // So that the size does not pass from one to the next.
	}
	for _, v := range kicked {
		s.expelLocked(v, ErrKicked)
	}
	return nil
}

// Info describes the viewer.
func (v *Viewer) Info() ViewerInfo { return v.info }

// SetBudget says how many bytes the viewer's link carries without a noticeable wait.
// It bounds the history that is sent after a flood.
func (v *Viewer) SetBudget(bytes int) {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	v.budget = max(bytes, 1)
}

// Repaint has a live viewer's screen drawn again, after something else has drawn on it.
func (v *Viewer) Repaint() {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	if v.greeted {
		v.painter.Followed(v.painter.Position())
		v.stale = true
		v.reader.wakeLocked()
	}
}

// Leave detaches the viewer, and returns the bytes that undo every mode on its terminal.
func (v *Viewer) Leave() (goodbye []byte) { return v.leave((*vt.Painter).Leave) }

func (v *Viewer) leave(farewell func(*vt.Painter, []byte) []byte) []byte {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	s.expelLocked(v, errLeft)
	if !v.greeted || v.options.Exact && v.wish == (Size{}) {
		return nil // An exact viewer without a terminal wants the program's bytes and no others.
	}
	return farewell(v.painter, nil)
}
