package sessions

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// A session is stored in three places, all in one format:
//
//   - the journal's note has its screens and modes, for after a crash;
//   - ID.screen has the same, less often, for after a reboot;
//   - ID.history has its history too, from a rest, a clean stop or its exit; after an exit, also its journal.
const (
	snapshotDir   = "sessions"
	screenSuffix  = ".screen"
	historySuffix = ".history"

	// A snapshot is this line, a line of JSON, the emulator's checkpoint, and journal bytes.
	// The line holds the format's version and a CRC-32 of all that follows.
	snapshotHeading = "panemux-session %d %08x\n"
	plainVersion    = 1

	// A file that would be larger than plainLimit has format 2: all after the first line is compressed with DEFLATE.
	compressedVersion = 2
	plainLimit        = 2_000_000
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

	HandOver *handOver   `json:"hand_over,omitempty"`
	Runs     []runRecord `json:"runs,omitempty"` // the latest is last
	// A session that replaced another has its place in the list, and knows its id and those before it.
	ListedAt time.Time `json:"listed_at,omitzero"`
	Earlier  []string  `json:"earlier,omitempty"`

	RecordingCut bool `json:"recording_cut,omitempty"` // the recording stopped before the program did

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
	Activity vt.Activity `json:"activity,omitzero"` // at the checkpoint
	screen   []byte
	journal  []byte
}

func (s snapshot) appendTo(dst []byte) []byte {
	s.ScreenBytes = len(s.screen)
	line, _ := json.Marshal(s) // It has nothing that JSON cannot hold.
	return appendHeaded(dst, plainVersion, line, []byte{'\n'}, s.screen, s.journal)
}

// encodeForDisk compresses a snapshot that is large.
func (s snapshot) encodeForDisk() []byte {
	plain := s.appendTo(nil)
	if len(plain) <= plainLimit {
		return plain
	}
	_, body, _ := bytes.Cut(plain, []byte{'\n'})
	var compressed bytes.Buffer
	w, _ := flate.NewWriter(&compressed, flate.BestSpeed) // The level is valid, and a buffer takes everything.
	_, _ = w.Write(body)
	_ = w.Close()
	return appendHeaded(nil, compressedVersion, compressed.Bytes())
}

func appendHeaded(dst []byte, version int, parts ...[]byte) []byte {
	var sum uint32
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	dst = fmt.Appendf(dst, snapshotHeading, version, sum)
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}

func decodeSnapshot(data []byte) (*snapshot, error) {
	heading, body, _ := bytes.Cut(data, []byte{'\n'})
	var version int
	var sum uint32
	if _, err := fmt.Sscanf(string(heading), snapshotHeading, &version, &sum); err != nil {
		return nil, errors.New("not a session snapshot")
	}
	if version != plainVersion && version != compressedVersion {
		return nil, fmt.Errorf("the snapshot has format %d, and this panemux reads formats up to %d", version, compressedVersion)
	}
	if sum != crc32.ChecksumIEEE(body) {
		return nil, errors.New("the snapshot is damaged: its checksum is wrong")
	}
	if version == compressedVersion {
		var err error
		if body, err = io.ReadAll(flate.NewReader(bytes.NewReader(body))); err != nil {
			return nil, fmt.Errorf("the snapshot is damaged: %w", err)
		}
	}
	line, rest, _ := bytes.Cut(body, []byte{'\n'})
	var s snapshot
	if err := json.Unmarshal(line, &s); err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	if s.ScreenBytes < 0 || s.ScreenBytes > len(rest) || s.Size.Validate() != nil {
		return nil, errors.New("the snapshot is damaged: a size is out of range")
	}
	s.screen, s.journal = rest[:s.ScreenBytes], rest[s.ScreenBytes:]
	return &s, nil
}

// snapshotLocked puts the screen in buffer, if that has room.
func (s *Session) snapshotLocked(buffer []byte, history bool) snapshot {
	s.facts.Serial++
	screen, offset := s.checkpointLocked(buffer, history)
	s.listLocked()
	snap := snapshot{facts: s.facts, Activity: s.screen.Activity(), screen: screen}
	snap.Offset, snap.RecordingCut = offset, s.recorder.cut.Load()
	if history && !s.facts.ExitedAt.IsZero() {
		snap.journal = s.journal.AppendRange(nil, s.journal.Start(), snap.End)
	}
	return snap
}

func (s *Session) checkpointLocked(buffer []byte, history bool) (screen []byte, offset int64) {
	defer s.guardScreenLocked()
	offset = s.journal.End()
	pending, _ := s.screen.Pending()
	return s.screen.Checkpoint(buffer[:0], history), offset - int64(pending)
}

type noteBuffers struct{ screen, note []byte }

// A flood takes hundreds of notes a second, and collecting their garbage would delay other sessions' keys.
var spareNoteBuffers = sync.Pool{New: func() any { return new(noteBuffers) }}

// writeNoteLocked stores the session's present state where a crash of the server cannot reach it.
func (s *Session) writeNoteLocked() {
	if !s.facts.ExitedAt.IsZero() || s.failure != nil {
		return
	}
	s.noted = s.journal.End()
	buffers := spareNoteBuffers.Get().(*noteBuffers)
	defer spareNoteBuffers.Put(buffers)
	snap := s.snapshotLocked(buffers.screen, false)
	buffers.screen, buffers.note = snap.screen, snap.appendTo(buffers.note[:0])
	if err := s.journal.WriteNote(buffers.note); err != nil {
		s.log.Warn("cannot checkpoint the screen", "cause", err)
	}
}
