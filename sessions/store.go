package sessions

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/sessions/internal/keeper"
)

// Defaults for the limits in Config.
const (
	DefaultMaxSessions    = 2000
	DefaultHistoryLines   = 10_000
	DefaultJournalSize    = 1280 << 10
	DefaultRecordingLimit = 256 << 20
	DefaultRecordingsSize = 4 << 30
)

const readyTimeout = 2 * time.Second

// Config configures a Store. A zero limit takes its default.
type Config struct {
	// Dir is the state directory. The caller makes sure that no other Store has it.
	Dir string
	// Keeper is a command line that calls RunKeeper.
	Keeper   []string
	Launcher *launch.Launcher // needed only by Create
	Archive  *archive.Store   // not yet loaded; nil for none
	Log      *slog.Logger
	// InheritArchive, in place of Archive, goes on with that of the last server. It is for a caller that lacks the server's flags.
	InheritArchive bool

	MaxSessions    int
	HistoryLines   int   // per session
	JournalSize    int   // bytes per session; at least 1 MiB
	RecordingLimit int64 // bytes per recording
	RecordingsSize int64 // bytes of recordings past which no new one starts
}

// A Store holds every session of a state directory.
type Store struct {
	config Config
	keeper *keeper.Client
	events broadcaster
	busy   busySessions
	agents string // the directory of each session's SSH_AUTH_SOCK

	opening  string // tells this Store from earlier ones of its directory
	openedAt time.Time

	ctx     context.Context // ends at Shutdown
	stop    context.CancelFunc
	workers sync.WaitGroup // the housekeeper, each session's goroutine, and each Create under way

	mu       sync.Mutex
	sessions map[string]*Session
	names    map[string]string // by id, of every session that is listed or being created
}

// RunKeeper is the body of the keeper process, which a Store starts when it needs one.
func RunKeeper() error { return keeper.Run() }

// Open finds or starts the keeper and takes over the sessions that an earlier server left.
// Their screens are rebuilt in the background.
func Open(config Config) (*Store, error) {
	config.MaxSessions = cmp.Or(config.MaxSessions, DefaultMaxSessions)
	config.HistoryLines = cmp.Or(config.HistoryLines, DefaultHistoryLines)
	config.JournalSize = cmp.Or(config.JournalSize, DefaultJournalSize)
	config.RecordingLimit = cmp.Or(config.RecordingLimit, DefaultRecordingLimit)
	config.RecordingsSize = cmp.Or(config.RecordingsSize, DefaultRecordingsSize)
	if config.JournalSize < burstLimit {
		return nil, fmt.Errorf("a journal of %d bytes is under the least, %d", config.JournalSize, burstLimit)
	}
	if err := makeDirectories(config.Dir); err != nil {
		return nil, err
	}
	client, programs, err := keeper.Connect(keeper.Config{Dir: config.Dir, Command: config.Keeper, Archive: config.Archive.Limits(), Log: config.Log})
	if err != nil {
		return nil, err
	}
	if config.InheritArchive {
		config.Archive = archive.New(config.Dir, cmp.Or(client.LastArchive, archive.Untouched), config.Log)
	}

	ctx, stop := context.WithCancel(context.Background())
	st := &Store{config: config, keeper: client, ctx: ctx, stop: stop, sessions: map[string]*Session{}, names: map[string]string{}}
	st.agents, st.opening, st.openedAt = chooseAgentDir(config), rand.Text()[:8], time.Now()
	config.Archive.Load()
	st.recoverAll(programs)
	st.workers.Go(func() { config.Archive.Keep(ctx) })
	st.workers.Go(st.keepHouse)
	return st, nil
}

// Shutdown ends every viewer with ErrShutdown, leaves the programs to the keeper, and saves
// each session's history for the next server.
func (st *Store) Shutdown() {
	st.mu.Lock()
	st.stop()
	st.mu.Unlock()
	for _, s := range st.List() {
		s.suspend()
	}
	st.workers.Wait()
	st.events.close()
	st.mend()
	st.config.Archive.Close()
	st.keeper.Close()

	var saves sync.WaitGroup
	for part := range slices.Chunk(st.List(), 64) {
		saves.Go(func() {
			for _, s := range part {
				s.release()
			}
		})
	}
	saves.Wait()
}

// MaxSessions is the most sessions that the store holds.
func (st *Store) MaxSessions() int { return st.config.MaxSessions }

// List returns every session, oldest first.
func (st *Store) List() []*Session {
	st.mu.Lock()
	defer st.mu.Unlock()
	return slices.SortedFunc(maps.Values(st.sessions), func(a, b *Session) int {
		return cmp.Or(a.listedAt.Compare(b.listedAt), cmp.Compare(a.id, b.id))
	})
}

// Find returns the session that ref names: by id, by name, or by a unique prefix of its id.
func (st *Store) Find(ref string) (*Session, error) {
	s, err := st.lookUp(ref)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.ready:
		return s, nil
	case <-time.After(readyTimeout):
		return nil, ErrNotReady
	}
}

func (st *Store) lookUp(ref string) (*Session, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := cmp.Or(st.sessions[ref], st.namedLocked(ref)); s != nil {
		return s, nil
	}
	var matches []*Session
	for id, s := range st.sessions {
		if ref != "" && strings.HasPrefix(id, ref) {
			matches = append(matches, s)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w: %.100q", ErrNotFound, ref)
	case 1:
		return matches[0], nil
	default:
		return nil, fmt.Errorf("%w: %q begins the ids of %d; give more of it", ErrNotFound, ref, len(matches))
	}
}

func (st *Store) namedLocked(name string) *Session {
	for id, s := range st.sessions {
		if name != "" && st.names[id] == name {
			return s
		}
	}
	return nil
}

func (st *Store) rename(s *Session, name string) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	err := st.checkNameLocked(name, s)
	if err == nil && st.sessions[s.id] == s {
		st.names[s.id] = name
	}
	return err
}

// checkNameLocked reports whether name is free, or held only by holder, which may be nil.
func (st *Store) checkNameLocked(name string, holder *Session) error {
	for id, taken := range st.names {
		switch other := st.sessions[id]; {
		case name == "" || name != taken && name != id:
		case other == nil:
			return fmt.Errorf("%w: a session called %q is already starting", ErrNameTaken, name)
		case other == holder:
		case other.exited():
			return fmt.Errorf("%w: exited session %s is called %q; close it first", ErrNameTaken, id, name)
		default:
			return fmt.Errorf("%w: session %s is already called %q", ErrNameTaken, id, name)
		}
	}
	return nil
}

// remove takes an exited session off the list, and all but its archive off the disk. Its viewers still get its last output.
func (st *Store) remove(s *Session) {
	st.mu.Lock()
	listed := st.sessions[s.id] == s
	delete(st.sessions, s.id)
	delete(st.names, s.id)
	st.mu.Unlock()
	if listed {
		s.retire()
		s.saver.discard()
		s.publish(EventRemoved, "")
	}
}
