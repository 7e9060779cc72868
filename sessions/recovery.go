package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/sys/threads"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions/internal/journal"
	"github.com/panemux/panemux/sessions/internal/keeper"
)

const (
	gapNotice = "earlier output was not kept across a restart of the server"
	// skipNotice stands for output that the archive may have, but that would keep the program waiting to be replayed.
	skipNotice = "output from while the server was away is left out here; see logs"

	// maxReplay is the most output that is taken from the archive to rebuild a screen.
	maxReplay = 32 << 20
	// maxHistoryReplay is the same for its history alone.
	maxHistoryReplay = 4 << 20
)

// remains are what an earlier server left of a session. Any of them may be missing.
type remains struct {
	program *keeper.Program
	journal *journal.Journal
	latest  *snapshot // the newest of all, usually without history
	unread  []string  // the suffixes of files that could not be read
}

// recoverAll lists every session at once, and rebuilds their screens in the background.
func (st *Store) recoverAll(programs []*keeper.Program) {
	found := map[string]*remains{}
	for _, id := range st.storedIDs() {
		found[id] = st.loadRemains(id)
	}
	for _, program := range programs {
		if found[program.ID] == nil {
			found[program.ID] = new(remains)
		}
		st.claim(found[program.ID], program)
	}

	st.config.Archive.RetireOthers(func(id string) bool { return found[id] != nil })

	rebuilders := make(threads.Quota, runtime.GOMAXPROCS(0))
	for _, r := range found {
		if r.latest == nil {
			continue
		}
		s := st.revive(r)
		st.sessions[s.id], st.names[s.id] = s, r.latest.Spec.Name
		st.workers.Go(func() {
			release := rebuilders.Take()
			if st.ctx.Err() == nil {
				s.rebuild(r.latest)
			}
			release()
			if s.program != nil && isClosed(s.ready) {
				s.pump()
			}
		})
	}
}

// storedIDs also clears away files that a crash left half written.
func (st *Store) storedIDs() []string {
	dir := filepath.Join(st.config.Dir, snapshotDir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		st.config.Log.Error("cannot list saved sessions", "cause", err)
	}
	var ids []string
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); id != "" {
			ids = append(ids, id)
		} else {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return slices.Compact(ids)
}

// load returns nil for a file that is missing, or that a power cut left empty.
func (st *Store) load(id, suffix string) (*snapshot, error) {
	data, err := os.ReadFile(st.snapshotPath(id, suffix))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(data) == 0:
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return decodeSnapshot(data)
	}
}

// loadRemains reads a session's files.
func (st *Store) loadRemains(id string) *remains {
	r := new(remains)
	for _, suffix := range []string{screenSuffix, historySuffix} {
		snap, err := st.load(id, suffix)
		if err != nil {
			st.config.Log.Error("cannot read a saved session; leaving the file alone", "file", st.snapshotPath(id, suffix), "cause", err)
			r.unread = append(r.unread, suffix)
		}
		r.latest = newer(r.latest, snap)
	}
	return r
}

// claim adds a live program to r. One whose journal this server cannot read stays with the keeper.
func (st *Store) claim(r *remains, program *keeper.Program) {
	if r.latest != nil && !r.latest.ExitedAt.IsZero() {
		st.keeper.Forget(program.ID) // The last server saved its exit, and died before saying so.
		return
	}
	j, err := journal.Map(program.Journal)
	if err != nil {
		st.config.Log.Error("cannot take over a session", "session", program.ID, "cause", err)
		r.latest = nil
		return
	}
	j.Recover()
	note, err := decodeSnapshot(j.Note())
	if err != nil {
		st.config.Log.Error("cannot read a session's checkpoint", "session", program.ID, "cause", err)
	}
	r.program, r.journal, r.latest = program, j, newer(r.latest, note)
	if r.latest == nil {
		r.latest = &snapshot{facts: facts{ID: program.ID, Size: defaultSize, Epoch: 1, CreatedAt: time.Now()}}
	}
}

func newer(a, b *snapshot) *snapshot {
	if a == nil || b != nil && b.Serial > a.Serial {
		return b
	}
	return a
}

// revive makes a session that can be listed, but not yet shown.
func (st *Store) revive(r *remains) *Session {
	s := st.newSession(r.latest.facts)
	s.saver.unread = r.unread
	s.recorder.cut.Store(r.latest.RecordingCut)
	defer s.listLocked()
	if r.program != nil {
		s.program, s.journal, s.facts.PID = r.program, r.journal, r.program.PID
		s.routeAgentLocked()
		return s
	}
	s.journal = journal.Frozen(r.latest.journal, r.latest.End)
	if s.archive.Finish(); len(r.latest.journal) == 0 { // The archive is written more often than the screen.
		s.journal = journal.Frozen(nil, max(r.latest.End, s.archive.End()))
	}
	s.saver.saved.Store(!s.facts.ExitedAt.IsZero())
	s.facts.ExitedAt = cmp.Or(s.facts.ExitedAt, time.Now()) // It may have been lost with its keeper, as in a reboot.
	s.keyboard.stop(ErrExited)
	close(s.done)
	return s
}

// rebuild replays the session's snapshots and journal into a new screen.
func (s *Session) rebuild(latest *snapshot) {
	if s.program != nil {
		s.resumeArchive(latest.Size)
	}
	r := replay{ctx: s.store.ctx, screen: vt.New(latest.Size.Cols, latest.Size.Rows, s.store.config.HistoryLines), journal: s.journal, archive: s.archive}
	suffix := s.saver.historyFile()
	full, err := s.store.load(s.id, suffix)
	if err == nil && full != nil {
		err = r.restore(full)
	}
	if err != nil {
		s.log.Error("cannot read the history; leaving the file alone", "file", s.store.snapshotPath(s.id, suffix), "cause", err)
		s.saver.leaveAlone(suffix)
		full = nil
	}
	if err = r.run(full, latest); r.ctx.Err() != nil {
		return // The next server begins again from the same files.
	}
	if latest.Spec.Record && s.program != nil {
		s.recorder.resume(latest.Size, s.journal)
	}
	if latest.HandOver != nil && s.program != nil {
		s.callOff(latest.HandOver)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(s.ready)
	defer s.listLocked()
	defer s.guardScreenLocked()
	if err == nil {
		s.screen, s.facts.Title = r.screen, r.screen.Title()
	} else {
		s.log.Error("cannot rebuild the screen; resetting it", "cause", err)
	}
	if s.journal.End() > latest.End {
		s.facts.LastActivity = time.Now()
	}
	if err != nil || r.lapped {
		s.newEpochLocked()
		s.requestRedrawLocked()
	}
	s.settled = mark{offset: s.journal.End(), position: s.screen.Position()}
	s.settleLocked()
	s.writeNoteLocked()
	if s.journal.End() >= noteInterval {
		s.store.busy.add(s)
	}
}

// A replay brings a blank screen up to the end of a journal.
type replay struct {
	ctx     context.Context // cuts it short, since it may take seconds
	screen  *vt.Terminal
	journal *journal.Journal
	archive *archive.Log
	offset  int64
	lapped  bool // output after the latest snapshot is gone
}

// restore takes the state that snap saved. After an error, the screen is unchanged.
func (r *replay) restore(snap *snapshot) (err error) {
	defer catchEmulator(&err)
	if err = r.screen.Restore(snap.screen); err == nil {
		r.screen.SetActivity(snap.Activity)
		r.offset = snap.Offset
	}
	return err
}

// catchEmulator, deferred, turns a panic into an error.
func catchEmulator(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the emulator failed: %v", cause)
	}
}

// run goes on from the last full snapshot, if one has been restored, and takes history from the output after it.
// The screens come from the latest snapshot, and since every resize makes one, the output after that has one size.
func (r *replay) run(full, latest *snapshot) (err error) {
	defer catchEmulator(&err)
	if full == nil || latest.Serial > full.Serial {
		r.screen.Resize(latest.Size.Cols, latest.Size.Rows)
		if latest.Offset > r.journal.Start() || r.canRecall(latest.Offset) {
			r.feed(latest.Offset, maxHistoryReplay)
		}
		if err := r.restore(latest); err != nil {
			return err
		}
	}
	r.lapped = r.feed(r.journal.End(), maxReplay)
	// These were dealt with, or are too late now.
	r.screen.TakeReplies()
	r.screen.TakeNotices()
	r.screen.TakeStatement()
	return nil
}

func (r *replay) canRecall(offset int64) bool {
	return r.archive.Holds() && r.journal.Start()-offset <= maxReplay
}

// feed brings the screen up to an offset, by way of the archive where the journal lacks no more than limit.
// It reports whether output was left out.
func (r *replay) feed(to, limit int64) (lapped bool) {
	if lacking := (archive.Range{From: r.offset, To: min(to, r.journal.Start())}); !lacking.IsEmpty() {
		lapped = r.recall(lacking, limit)
		r.offset = lacking.To
	}
	r.screen.Write(r.journal.AppendRange(nil, r.offset, to))
	r.offset = to
	return lapped
}

func (r *replay) recall(lacking archive.Range, limit int64) (lapped bool) {
	if lacking.To-lacking.From > limit && r.archive.Holds() {
		r.screen.MarkGap(skipNotice)
		return true
	}
	for output := r.archive.Reader(nil); !lacking.IsEmpty(); {
		chunk, _ := output.Next(r.ctx, lacking) // Only its context can fail it.
		if r.ctx.Err() != nil {
			return true
		}
		if chunk.Start > lacking.From {
			r.screen.MarkGap(gapNotice)
			lapped = true
		}
		r.screen.Write(chunk.Data)
		lacking.From = chunk.End()
	}
	return lapped
}
