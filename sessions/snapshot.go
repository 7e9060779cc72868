package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

// A session is stored in three places, all in one format:
//
//   - the journal's note has its screens and modes, for after a crash;
//   - ID.screen has the same, less often, for after a reboot;
//   - ID.history has its history too, from a clean stop or its exit; after an exit, also its journal.
const (
	snapshotDir   = "sessions"
	screenSuffix  = ".screen"
	historySuffix = ".history"

	// A snapshot is this line, a line of JSON, the emulator's checkpoint, and journal bytes.
	// The line holds the format's version and a CRC-32 of all that follows.
	snapshotHeading = "panemux-session %d %08x\n"
	snapshotVersion = 1
)

// facts are what is stored about a session besides its screen. Fields are only ever added.
type facts struct {
	ID           string    `json:"id"`
	Spec         Spec      `json:"spec"`
	Command      string    `json:"command"`
	PID          int       `json:"pid"`
	Dir          string    `json:"dir"`
	Title        string    `json:"title"`
	Size         Size      `json:"size"`
	Pinned       bool      `json:"pinned"`
	CreatedAt    time.Time `json:"created_at"`
	LastActivity time.Time `json:"last_activity"`
	ExitedAt     time.Time `json:"exited_at,omitzero"` // when a server learnt of it, from which its day on the list counts
	EndedAt      time.Time `json:"ended_at,omitzero"`  // when the keeper did, if it said
	ExitCode     *int      `json:"exit_code"`

	// Epoch advances whenever the screen changes in a way that the journal does not show,
	// as in a resize. EpochStart is the offset at which that last happened.
	Epoch      int   `json:"epoch"`
	EpochStart int64 `json:"epoch_start"`

	// These describe the snapshot itself.
	Serial      int64 `json:"serial"` // the highest is the newest
	Offset      int64 `json:"offset"` // of the checkpoint
	End         int64 `json:"end"`    // of the journal
	ScreenBytes int   `json:"screen_bytes"`
}

type snapshot struct {
	facts
	screen  []byte
	journal []byte
}

func (s snapshot) encode() []byte {
	s.ScreenBytes = len(s.screen)
	line, _ := json.Marshal(s.facts) // It has nothing that JSON cannot hold.
	parts := [][]byte{line, {'\n'}, s.screen, s.journal}
	var sum uint32
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return bytes.Join(append([][]byte{fmt.Appendf(nil, snapshotHeading, snapshotVersion, sum)}, parts...), nil)
}

func decodeSnapshot(data []byte) (*snapshot, error) {
	heading, body, _ := bytes.Cut(data, []byte{'\n'})
	var version int
	var sum uint32
	if _, err := fmt.Sscanf(string(heading), snapshotHeading, &version, &sum); err != nil {
		return nil, errors.New("not a session snapshot")
	}
	if version != snapshotVersion {
		return nil, fmt.Errorf("the snapshot has format %d, and this panemux reads format %d", version, snapshotVersion)
	}
	if sum != crc32.ChecksumIEEE(body) {
		return nil, errors.New("the snapshot is damaged: its checksum is wrong")
	}
	line, rest, _ := bytes.Cut(body, []byte{'\n'})
	var s snapshot
	if err := json.Unmarshal(line, &s.facts); err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	if s.ScreenBytes < 0 || s.ScreenBytes > len(rest) || s.Size.Validate() != nil {
		return nil, errors.New("the snapshot is damaged: a size is out of range")
	}
	s.screen, s.journal = rest[:s.ScreenBytes], rest[s.ScreenBytes:]
	return &s, nil
}

func (s *Session) snapshotLocked(history bool) snapshot {
	s.facts.Serial++
	screen, offset := s.checkpointLocked(history)
	s.listLocked()
	snap := snapshot{facts: s.facts, screen: screen}
	snap.Offset = offset
	if history && !s.facts.ExitedAt.IsZero() {
		snap.journal = s.journal.AppendRange(nil, s.journal.Start(), snap.End)
	}
	return snap
}

func (s *Session) checkpointLocked(history bool) (screen []byte, offset int64) {
	defer s.guardScreenLocked()
	offset = s.journal.End()
	pending, _ := s.screen.Pending()
	return s.screen.Checkpoint(nil, history), offset - int64(pending)
}

// writeNoteLocked stores the session's present state where a crash of the server cannot reach it.
func (s *Session) writeNoteLocked() {
	if !s.facts.ExitedAt.IsZero() || s.failure != nil {
		return
	}
	s.noted = s.journal.End()
	if err := s.journal.WriteNote(s.snapshotLocked(false).encode()); err != nil {
		s.log.Warn("cannot checkpoint the screen", "cause", err)
	}
}

func (st *Store) snapshotPath(id, suffix string) string {
	return filepath.Join(st.config.Dir, snapshotDir, id+suffix)
}

// A saver keeps one session's files. It logs a failure and tries again later: a full disk must not end a session.
type saver struct {
	session *Session
	saved   atomic.Bool // nothing has changed since the last write

	mu        sync.Mutex // held while the files are written
	discarded bool       // they are gone, and must stay so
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

func (sv *saver) saveAll() { sv.save(historySuffix, true) }

func (sv *saver) save(suffix string, history bool) {
	s := sv.session
	s.listing.refreshDir(s.programDir())
	sv.mu.Lock()
	defer sv.mu.Unlock()
	if sv.discarded {
		return
	}
	s.mu.Lock()
	snap := s.snapshotLocked(history)
	sv.saved.Store(true)
	s.mu.Unlock()

	if err := atomicfile.WriteUnsynced(s.store.snapshotPath(s.id, suffix), snap.encode()); err != nil {
		s.log.Warn("cannot save the session", "cause", err)
		sv.saved.Store(false)
	} else if history && !snap.ExitedAt.IsZero() {
		s.store.keeper.Forget(s.id) // The keeper had the exit status until the disk did.
	}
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
	for _, path := range []string{st.snapshotPath(id, screenSuffix), st.snapshotPath(id, historySuffix), st.agentPath(id)} {
		_ = os.Remove(path) // Not every session has all of them.
	}
}
