package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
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
	ExitedAt     time.Time `json:"exited_at,omitzero"`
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
	snap := snapshot{facts: s.facts}
	snap.End = s.journal.End()
	snap.screen, snap.Offset = s.checkpointLocked(history)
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

// saveChanges writes the session to disk if it has changed: its screen, or all of it once it has exited.
func (s *Session) saveChanges() {
	s.mu.Lock()
	unsaved, exited := s.unsaved, !s.facts.ExitedAt.IsZero()
	s.mu.Unlock()
	switch {
	case !unsaved || !isClosed(s.ready):
	case exited:
		s.saveAll()
	default:
		s.save(screenSuffix, false)
	}
}

func (s *Session) saveAll() { s.save(historySuffix, true) }

// save logs a failure and leaves the session to be saved again: a full disk must not end it.
func (s *Session) save(suffix string, history bool) {
	s.refreshDir()
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	if s.discarded {
		return
	}
	s.mu.Lock()
	snap := s.snapshotLocked(history)
	s.unsaved = false
	s.mu.Unlock()

	if err := atomicfile.WriteUnsynced(s.snapshotPath(suffix), snap.encode()); err != nil {
		s.log.Warn("cannot save the session", "cause", err)
		s.mu.Lock()
		s.unsaved = true
		s.mu.Unlock()
	} else if history && !snap.ExitedAt.IsZero() {
		s.forgetProgram() // The keeper had the exit status until the disk did.
	}
}

func (s *Session) snapshotPath(suffix string) string {
	return filepath.Join(s.store.config.Dir, snapshotDir, s.id+suffix)
}
