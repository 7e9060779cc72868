package sessions

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/panemux/panemux/sessions/internal/asciicast"
	"github.com/panemux/panemux/sessions/internal/journal"
)

const (
	recordingDir    = "recordings"
	recordingSuffix = ".cast"
)

// FindRecording returns the id of the recording that ref names. A recording outlives
// its session, and is then found by its whole id.
func (st *Store) FindRecording(ref string) (id string, err error) {
	id = ref
	s, err := st.lookUp(ref)
	if err == nil {
		id = s.id
	}
	if _, statErr := os.Stat(st.recordingPath(id)); statErr == nil && filepath.Base(id) == id {
		return id, nil
	}
	if err == nil {
		err = fmt.Errorf("session %s has no recording; start one with new --record", id)
	}
	return "", err
}

// ExportRecording writes the recording that ref names, as far as it has got, as asciicast v2.
func (st *Store) ExportRecording(w io.Writer, ref string) error {
	id, err := st.FindRecording(ref)
	if err != nil {
		return err
	}
	return asciicast.Export(w, st.recordingPath(id))
}

func (st *Store) recordingPath(id string) string {
	return filepath.Join(st.config.Dir, recordingDir, id+recordingSuffix)
}

// checkRecordingSpace refuses a new recording rather than delete an old one.
func (st *Store) checkRecordingSpace() error {
	dir := filepath.Join(st.config.Dir, recordingDir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var used int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used += info.Size()
		}
	}
	if used >= st.config.RecordingsSize {
		return fmt.Errorf("%w: recordings take %d MiB; delete some from %s, or raise --recordings-size", ErrLimit, used>>20, dir)
	}
	return nil
}

// A recorder writes a session's recording, if it has one. A recording that fails stops; the session goes on.
type recorder struct {
	mu     sync.Mutex
	writer *asciicast.Writer
	log    *slog.Logger
}

func (r *recorder) begin(s *Session) error {
	if !s.facts.Spec.Record {
		return nil
	}
	if err := s.store.checkRecordingSpace(); err != nil {
		return err
	}
	return r.open(s, s.facts.Size)
}

// resume goes on after a restart, first with what the program wrote while no server was up.
func (r *recorder) resume(s *Session) {
	spec := s.Spec()
	if !spec.Record || s.program == nil {
		return
	}
	if err := r.open(s, spec.Size); err != nil {
		s.log.Warn("the recording has stopped", "cause", err)
		return
	}
	j := s.journal
	r.output(j, j.AppendRange(nil, max(j.Bookmark(), j.Start()), j.End()))
}

func (r *recorder) open(s *Session, size Size) error {
	writer, err := asciicast.Open(s.store.recordingPath(s.id), size.Cols, size.Rows, s.store.config.RecordingLimit)
	if err != nil {
		return fmt.Errorf("cannot record the session: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writer, r.log = writer, s.log
	return nil
}

// output records the last bytes of j, and bookmarks how far the recording has got.
func (r *recorder) output(j *journal.Journal, output []byte) {
	r.write(func(w *asciicast.Writer) error {
		defer j.SetBookmark(j.End())
		return w.Output(output)
	})
}

func (r *recorder) resize(size Size) {
	r.write(func(w *asciicast.Writer) error { return w.Resize(size.Cols, size.Rows) })
}

func (r *recorder) write(event func(*asciicast.Writer) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil {
		return
	}
	if err := event(r.writer); err != nil {
		r.log.Warn("the recording has stopped", "cause", err)
		r.closeLocked()
	}
}

func (r *recorder) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeLocked()
}

func (r *recorder) closeLocked() {
	if r.writer != nil {
		r.writer.Close()
		r.writer = nil
	}
}
