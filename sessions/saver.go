package sessions

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panemux/panemux/internal/sys/atomicfile"
	"github.com/panemux/panemux/internal/vt"
)

func (st *Store) snapshotPath(id, suffix string) string {
	return filepath.Join(st.config.Dir, snapshotDir, id+suffix)
}

// A saver keeps one session's files. It logs a failure and tries again later: a full disk must not end a session.
type saver struct {
	session *Session
	saved   atomic.Bool // nothing has changed since the last write

	mu        sync.Mutex // held while the files are written
	discarded bool       // they are gone, and must stay so
	unread    []string   // the suffixes of files that this server could not read, and so never writes
}

// saveChanges writes the session to disk if it has changed: its screen, or all of it once it has exited.
func (sv *saver) saveChanges() {
	switch {
	case sv.saved.Load() || !isClosed(sv.session.ready):
	case sv.session.exitTime().IsZero():
		sv.save(screenSuffix, false)
	default:
		sv.saveAll()
	}
}

// saveAll writes the history too, and reports whether it has.
func (sv *saver) saveAll() bool { return sv.save(historySuffix, true) }

func (sv *saver) save(suffix string, history bool) (written bool) {
	s := sv.session
	_, dir := s.inFront()
	s.listing.refreshDir(dir)
	sv.mu.Lock()
	defer sv.mu.Unlock()
	if len(sv.unread) > 0 { // One file has to hold everything.
		suffix, history = sv.historyFileLocked(), true
	}
	if sv.discarded || slices.Contains(sv.unread, suffix) {
		return false
	}
	s.mu.Lock()
	snap := s.snapshotLocked(nil, history)
	sv.saved.Store(true)
	s.mu.Unlock()
	if snap.Spec.NoArchive {
		snap = snap.withoutOutput()
	}

	if err := atomicfile.WriteUnsynced(s.store.snapshotPath(s.id, suffix), snap.encodeForDisk()); err != nil {
		s.log.Warn("cannot save the session", "cause", err)
		sv.saved.Store(false)
		return false
	}
	if history && !snap.ExitedAt.IsZero() {
		s.store.keeper.Forget(s.id) // The keeper had the exit status until the disk did.
	}
	return true
}

// withoutOutput is s with a blank screen. While the program runs, the journal's note has the real one, and must win.
func (s snapshot) withoutOutput() snapshot {
	s.screen, s.journal, s.Title = vt.New(s.Size.Cols, s.Size.Rows, 0).Checkpoint(nil, true), nil, ""
	s.Activity = vt.Activity{}
	if s.Offset = s.End; s.ExitedAt.IsZero() {
		s.Offset, s.Serial = 0, 0
	}
	return s
}

// discard lets go of the session's program and removes its files.
func (sv *saver) discard() {
	st, id := sv.session.store, sv.session.id
	if sv.session.program != nil {
		st.keeper.Forget(id)
	}
	sv.mu.Lock()
	defer sv.mu.Unlock()
	sv.discarded = true
	_ = os.Remove(st.agentPath(id)) // Not every session has each of these.
	for _, suffix := range []string{screenSuffix, historySuffix} {
		if slices.Contains(sv.unread, suffix) {
			if _, err := st.load(id, suffix); err != nil {
				continue // It is still not ours to judge. Any other would bring the session back.
			}
		}
		_ = os.Remove(st.snapshotPath(id, suffix))
	}
}

// leaveAlone keeps the file with this suffix from being written.
func (sv *saver) leaveAlone(suffix string) {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	sv.unread = append(sv.unread, suffix)
}

// historyFile returns the suffix of the file that the history is saved in.
func (sv *saver) historyFile() string {
	sv.mu.Lock()
	defer sv.mu.Unlock()
	return sv.historyFileLocked()
}

func (sv *saver) historyFileLocked() string {
	if slices.Contains(sv.unread, historySuffix) {
		return screenSuffix
	}
	return historySuffix
}
