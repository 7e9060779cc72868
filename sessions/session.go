package sessions

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions/internal/journal"
	"github.com/panemux/panemux/sessions/internal/keeper"
	"github.com/panemux/panemux/sessions/internal/procs"
)

// A Session is one PTY with its program, screen and history.
type Session struct {
	store    *Store
	id       string
	listedAt time.Time
	log      *slog.Logger
	program  *keeper.Program // nil if it had exited before this server started
	archive  *archive.Log    // nil if its output is not kept on disk

	ready  chan struct{} // closed once the screen has been built
	done   chan struct{} // closed once the program has exited and all its output is in
	resume chan struct{} // wakes the pump when an exact reader has moved

	// Each of these has its own lock.
	listing   listing
	keyboard  keyboard
	runner    runner
	saver     saver
	recorder  recorder
	announcer announcer

	mu           sync.Mutex
	facts        facts
	journal      *journal.Journal
	screen       *vt.Terminal
	settled      mark   // the last point between whole sequences
	marks        []mark // earlier such points, a chunk apart
	noted        int64  // the offset of the journal's note
	failure      error  // why readers get no more: ErrShutdown or ErrReadPTY
	closing      bool
	readers      []*reader
	viewers      []*Viewer
	agentLoans   []*string // the sockets of LendAgent, oldest first
	attaches     int       // viewers so far, for their ids
	typist       *Viewer   // whose size the session has
	kept         bool      // a viewer wants it listed after its exit
	scene        int       // counts changes to what Scene reports
	crowdChanged bool      // viewers have come or gone since the last update
	updating     bool      // an EventUpdated is due
}

func (st *Store) newSession(f facts) *Session {
	s := &Session{
		store: st, id: f.ID, listedAt: cmp.Or(f.ListedAt, f.CreatedAt), log: st.config.Log.With("session", f.ID),
		ready: make(chan struct{}), done: make(chan struct{}), resume: make(chan struct{}, 1),
		listing:   listing{facts: f},
		announcer: announcer{notices: rate.NewLimiter(noticeRate, noticeBurst)},
		facts:     f, journal: journal.Frozen(nil, f.Offset),
		screen: vt.New(f.Size.Cols, f.Size.Rows, st.config.HistoryLines),
	}
	s.listing.viewers.Store(&[]ViewerInfo{})
	s.listing.standing.Store(new(standing))
	s.keyboard = keyboard{session: s, token: make(chan struct{}, 1)}
	s.keyboard.ctx, s.keyboard.stop = context.WithCancelCause(context.Background())
	s.runner = runner{session: s, dueAt: f.CreatedAt}
	s.saver.session = s
	if !f.Spec.NoArchive {
		s.archive = st.config.Archive.Log(f.ID)
	}
	s.recorder = recorder{path: st.recordingPath(f.ID), limit: st.config.RecordingLimit, log: s.log}
	s.settled = mark{offset: f.Offset, position: s.screen.Position()}
	return s
}

// ID returns the session's id, which never changes.
func (s *Session) ID() string { return s.id }

// Done is closed once the program has exited and all its output has been taken in.
func (s *Session) Done() <-chan struct{} { return s.done }

// Spec returns what would start this session again, with its present name and size.
func (s *Session) Spec() Spec {
	f := s.listing.read()
	f.Spec.Size = f.Size
	return f.Spec
}

// Rename gives the session a name that no other has. The empty name removes it.
func (s *Session) Rename(name string) error {
	if err := validateName(name); err != nil {
		return err
	}
	defer s.saver.saveChanges()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.store.rename(s, name); err != nil {
		return err
	}
	s.facts.Spec.Name = name
	s.writeNoteLocked()
	s.changedLocked()
	return nil
}

// Foreground returns the leader of the process group that has the terminal.
func (s *Session) Foreground() (pid int, name string, err error) {
	if s.exited() {
		return 0, "", ErrExited
	}
	if pid, err = pty.Foreground(s.program.Master); err != nil {
		return 0, "", err
	}
	name, err = procs.Name(pid)
	return pid, name, err
}

// awaitReady returns false if the server stops before the screen has been built.
func (s *Session) awaitReady() bool {
	select {
	case <-s.ready:
	case <-s.store.ctx.Done():
	}
	return isClosed(s.ready)
}

func (s *Session) exited() bool { return isClosed(s.done) }

func (s *Session) exitTime() time.Time { return s.listing.read().ExitedAt }

// guardScreenLocked, deferred around a use of the emulator, turns a panic there into a blank screen.
func (s *Session) guardScreenLocked() {
	cause := recover()
	if cause == nil {
		return
	}
	s.log.Error("the emulator failed; resetting the screen", "panic", cause, "stack", string(debug.Stack()))
	s.screen = vt.New(s.facts.Size.Cols, s.facts.Size.Rows, s.store.config.HistoryLines)
	s.settled, s.marks = mark{offset: s.journal.End(), position: s.screen.Position()}, nil
	s.newEpochLocked()
	for _, v := range s.viewers {
		v.painter = vt.NewPainter(v.size.Cols, v.size.Rows)
	}
	s.requestRedrawLocked()
}

// requestRedrawLocked makes a full-screen program paint itself again, by way of a size change.
func (s *Session) requestRedrawLocked() {
	if s.program == nil {
		return
	}
	size := s.facts.Size
	_ = pty.Resize(s.program.Master, size.Cols+1, size.Rows) // It may have exited.
	_ = pty.Resize(s.program.Master, size.Cols, size.Rows)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// nudge wakes whoever waits on c, which has room for one wake-up.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
