// Package archive keeps all of each session's output on disk, and reads it back as bytes, lines, matches and commands.
//
// A session has a directory, named by its id, of segments, named by the offsets at which they begin. Whatever lies between
// them is a gap. One process writes at a time: the server, or while there is none, the keeper.
//
// Locks are taken in this order: Log.files; then Store.mu or queue.mu, under which there is no I/O.
package archive

import (
	"cmp"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/sys/threads"
)

const (
	// Patience is the longest that a program waits for the disk.
	Patience = time.Second

	dirName = "archive"
)

// Limits bound an archive. The zero Limits archive nothing.
type Limits struct {
	Total   int64         `json:"total"`   // bytes on disk
	Session int64         `json:"session"` // bytes on disk for one session
	Age     time.Duration `json:"age"`     // since a session left the list
}

// DefaultLimits suit a laptop.
var DefaultLimits = Limits{Total: 2048 << 20, Session: 512 << 20, Age: 14 * 24 * time.Hour}

// Untouched are the limits under which no output is added, and none is dropped or expires.
var Untouched = Limits{Age: math.MaxInt64}

// A Store is the archive of a state directory. A nil Store has nothing, and keeps nothing.
type Store struct {
	dir    string
	limits Limits
	log    *slog.Logger

	writers  threads.Quota
	appended atomic.Int64  // bytes so far, which tells a flood
	wake     chan struct{} // there may be upkeep to do
	failing  atomic.Bool   // the last write did, and the log has been told
	closed   atomic.Bool

	mu   sync.Mutex
	logs map[string]*Log
	used int64 // the sum of Log.used
}

// New returns the archive in stateDir. It touches nothing until Load.
func New(stateDir string, limits Limits, log *slog.Logger) *Store {
	return &Store{
		dir: filepath.Join(stateDir, dirName), limits: limits, log: log,
		writers: make(threads.Quota, 4), wake: make(chan struct{}, 1), logs: map[string]*Log{},
	}
}

// Limits returns those that the store was made with.
func (st *Store) Limits() Limits {
	if st == nil {
		return Limits{}
	}
	return st.limits
}

// Load finds what is on disk. It comes before any other use, and after the last process has stopped writing.
func (st *Store) Load() {
	if st == nil {
		return
	}
	entries, err := os.ReadDir(st.dir)
	if err != nil && !os.IsNotExist(err) {
		st.log.Error("cannot read the archive", "cause", err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			st.Log(entry.Name()).load()
		}
	}
}

// Log returns the archive of the session with this id, which may be empty. It lasts until it is retired or forgotten.
func (st *Store) Log(id string) *Log {
	if st == nil {
		return nil
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.logs[id] == nil {
		st.logs[id] = &Log{store: st, id: id}
	}
	return st.logs[id]
}

// all returns the logs in no order.
func (st *Store) all() []*Log {
	if st == nil {
		return nil
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	return slices.Collect(maps.Values(st.logs))
}

// Close writes what is waiting, and then nothing more. It gives up on a disk that has stalled.
func (st *Store) Close() {
	if st == nil {
		return
	}
	logs := st.all()
	within(3*Patience, func() {
		var waiting []<-chan struct{}
		for _, l := range logs {
			waiting = append(waiting, l.hurry())
		}
		for _, written := range waiting {
			<-written
		}
	})
	st.closed.Store(true)
	within(Patience, func() { // Whoever has not seen that yet holds one of these.
		for _, l := range logs {
			l.files.Lock()
			defer l.files.Unlock()
		}
	})
}

// within waits for work, but no longer than limit.
func within(limit time.Duration, work func()) { awaitClose(inBackground(work), limit) }

func inBackground(work func()) (done <-chan struct{}) {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		work()
	}()
	return finished
}

func awaitClose(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

// report logs a failure to write, unless it is one of a series.
func (st *Store) report(err error) {
	switch was := st.failing.Swap(err != nil); {
	case err != nil && !was:
		st.log.Warn("output is not being archived", "cause", err)
	case err == nil && was:
		st.log.Info("output is being archived again")
	}
}

func (st *Store) sessionLimit() int64 {
	return min(cmp.Or(st.limits.Session, st.limits.Total), st.limits.Total)
}
