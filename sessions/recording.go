package sessions

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/panemux/panemux/internal/asciicast"
	"github.com/panemux/panemux/internal/vt"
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
		err = fmt.Errorf("session %s has no recording; start one with new --record or modify --record", id)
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

// Record starts a recording with the screen as it is, unless one is being made already.
func (s *Session) Record() error {
	defer s.saver.saveChanges()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	switch {
	case s.failure != nil:
		return s.failure
	case !s.facts.ExitedAt.IsZero():
		return errors.New("the session has exited, so there is nothing to record")
	case s.recorder.cut.Load():
		return errors.New("the session's recording was cut short, and cannot go on")
	case s.facts.Spec.Record:
		return nil
	}
	s.journal.SetBookmark(s.journal.End()) // The pump may be about to record output that the screen shows already.
	if err := s.recorder.begin(s.facts.Size, s.store.config.RecordingsSize); err != nil {
		return err
	}
	opening := vt.NewPainter(s.facts.Size.Cols, s.facts.Size.Rows).Handover(nil, s.screen, 0)
	if pending, replayable := s.screen.Pending(); replayable {
		opening = s.journal.AppendRange(opening, s.journal.End()-int64(pending), s.journal.End())
	}
	s.recorder.write(func(w *asciicast.Writer) error { return w.Output(opening) })
	s.facts.Spec.Record = true
	s.writeNoteLocked()
	s.changedLocked()
	return nil
}

// A recorder writes a session's recording, if it has one. A recording that fails stops; the session goes on.
type recorder struct {
	path   string
	limit  int64
	log    *slog.Logger
	writer atomic.Pointer[asciicast.Writer] // nil unless it is recording; it has its own lock
	cut    atomic.Bool                      // it has stopped, though the program had not
}

// begin refuses to record once all recordings together take space, rather than delete an old one.
func (r *recorder) begin(size Size, space int64) error {
	dir := filepath.Dir(r.path)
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
	if used >= space {
		return fmt.Errorf("%w: recordings take %d MiB; delete some from %s, or raise --recordings-size", ErrLimit, used>>20, dir)
	}
	return r.open(size)
}

// resume goes on after a restart, first with what the program wrote while no server was up.
func (r *recorder) resume(size Size, j *journal.Journal) {
	if err := r.open(size); err != nil {
		r.stop(err)
		return
	}
	if lost := j.Start() - j.Bookmark(); lost > 0 {
		r.write(func(w *asciicast.Writer) error { return w.Gap(lost) })
	}
	r.output(j, j.AppendRange(nil, max(j.Bookmark(), j.Start()), j.End()))
}

func (r *recorder) open(size Size) error {
	writer, err := asciicast.Open(r.path, size.Cols, size.Rows, r.limit)
	if err != nil {
		return fmt.Errorf("cannot record the session: %w", err)
	}
	r.writer.Store(writer)
	if r.cut.Store(writer.Stopped()); writer.Stopped() {
		r.close()
	}
	return nil
}

// output records the last bytes of j, and bookmarks how far the recording has got.
func (r *recorder) output(j *journal.Journal, output []byte) {
	r.write(func(w *asciicast.Writer) error {
		if j.Bookmark() >= j.End() {
			return nil
		}
		err := w.Output(output)
		if err == nil {
			j.SetBookmark(j.End())
		}
		return err
	})
}

func (r *recorder) resize(size Size) {
	r.write(func(w *asciicast.Writer) error { return w.Resize(size.Cols, size.Rows) })
}

func (r *recorder) write(event func(*asciicast.Writer) error) {
	if writer := r.writer.Load(); writer != nil {
		if err := event(writer); err != nil {
			r.stop(err)
		}
	}
}

func (r *recorder) stop(cause error) {
	r.log.Warn("the recording has stopped", "cause", cause)
	r.cut.Store(true)
	r.close()
}

func (r *recorder) active() bool { return r.writer.Load() != nil }

func (r *recorder) close() {
	if writer := r.writer.Swap(nil); writer != nil {
		writer.Close()
	}
}
