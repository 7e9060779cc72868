package archive

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

const (
	retiredName    = "session.json"
	retiredVersion = 1

	// maxRetired bounds the sessions that are archived but not listed. The oldest goes first.
	maxRetired = 10_000
)

// Retired is the record of a session that has left the list. It never changes.
type Retired struct {
	Version int       `json:"version"`
	At      time.Time `json:"retired_at"`
	Name    string    `json:"name"`
	// Session is its last description. It is empty if a crash or a full disk lost that.
	Session json.RawMessage `json:"session,omitempty"`

	ID  string `json:"-"`
	Log *Log   `json:"-"`
}

// Retire says that the log's session has left the list. A log with nothing in it goes too.
func (l *Log) Retire(name string, description any) {
	if l == nil {
		return
	}
	l.Finish()
	session, _ := json.Marshal(description) // Without it there is still the name.
	l.retire(&Retired{At: time.Now(), Name: name, Session: session})
}

// RetireOthers retires the logs that no session has claimed, as after a crash.
func (st *Store) RetireOthers(listed func(id string) bool) {
	for _, l := range st.all() {
		st.mu.Lock()
		retired, at := l.retired != nil, l.lastModifiedLocked()
		st.mu.Unlock()
		if !retired && !listed(l.id) {
			l.retire(&Retired{At: at})
		}
	}
}

func (l *Log) retire(r *Retired) {
	r.Version, r.ID, r.Log = retiredVersion, l.id, l
	l.store.mu.Lock()
	l.retired, l.finished = r, true
	crowded := len(l.store.logs) > maxRetired
	l.store.mu.Unlock()
	within(Patience, func() {
		<-l.hurry()
		if !l.Holds() {
			_ = l.Forget() // There is at most an empty directory.
			return
		}
		l.writeRetired(r)
		if crowded || l.store.limits.Age == 0 {
			l.store.expire(time.Now())
		}
	})
}

func (l *Log) writeRetired(r *Retired) {
	l.files.Lock()
	defer l.files.Unlock()
	if l.isShut() {
		return
	}
	data, _ := json.Marshal(r) // It has nothing that JSON cannot hold.
	if err := atomicfile.WriteUnsynced(filepath.Join(l.dir(), retiredName), data); err != nil {
		l.store.log.Warn("cannot record an archived session's name", "session", l.id, "cause", err)
	}
}

// readRetired returns nil if the record is missing or damaged. Fields are only ever added, so any version will do.
func (l *Log) readRetired() *Retired {
	r := &Retired{ID: l.id, Log: l}
	if data, err := os.ReadFile(filepath.Join(l.dir(), retiredName)); err != nil || json.Unmarshal(data, r) != nil {
		return nil
	}
	return r
}

// Retired returns the sessions that are only in the archive, oldest first.
func (st *Store) Retired() (all []*Retired) {
	if st == nil {
		return nil
	}
	st.mu.Lock()
	for _, l := range st.logs {
		if l.retired != nil && len(l.entries) > 0 {
			all = append(all, l.retired)
		}
	}
	st.mu.Unlock()
	slices.SortFunc(all, func(a, b *Retired) int { return a.At.Compare(b.At) })
	return all
}

func (st *Store) expire(now time.Time) {
	all := st.Retired()
	for i, r := range all {
		if now.Sub(r.At) <= st.limits.Age && len(all)-i <= maxRetired {
			return
		}
		if err := r.Log.Forget(); err != nil {
			st.log.Warn("an old session stays on disk", "cause", err)
		}
	}
}

// Forget erases the log, and keeps none of the output that follows.
func (l *Log) Forget() error {
	if l == nil {
		return nil
	}
	l.files.Lock()
	defer l.files.Unlock()
	if err := os.RemoveAll(l.dir()); err != nil {
		return fmt.Errorf("cannot erase the archive of session %s: %w", l.id, err)
	}
	l.head.open = nil
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.forgetLocked()
	return nil
}

func (l *Log) forgetLocked() {
	for i, e := range l.entries {
		if l.chargeLocked(-e.blocks()); i == 0 {
			l.chargeLocked(-logOverhead)
		}
	}
	l.entries, l.forgotten, l.finished = nil, true, true
	delete(l.store.logs, l.id)
}
