package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/archive/segment"
)

// maxRetiredCommand is how much of a command line is kept once its session has left the list.
const maxRetiredCommand = 1 << 10

// Output reads all of the session's output so far that the archive or the journal has, for panemux's other packages.
func (s *Session) Output() *archive.Reader {
	return s.archive.Reader(func(from int64) segment.Chunk {
		s.mu.Lock()
		defer s.mu.Unlock()
		from = min(max(from, s.journal.Start()), s.journal.End())
		return segment.Chunk{
			Start: from, Data: s.journal.AppendRange(nil, from, s.journal.End()),
			Stamps: segment.Stamps{{Offset: from, Time: s.facts.LastActivity, Cols: s.facts.Size.Cols, Rows: s.facts.Size.Rows}},
		}
	})
}

// resumeArchive archives what the last server or the keeper left only in the journal.
func (s *Session) resumeArchive(size Size) {
	s.journal.SetArchived(s.archive != nil)
	if from := max(s.archive.End(), s.journal.Start()); s.archive != nil {
		s.archive.Append(from, s.journal.AppendRange(nil, from, s.journal.End()), size.Cols, size.Rows)
	}
}

// retire leaves the archive a description of a session that has left the list.
func (s *Session) retire() {
	info := s.describe()
	info.State, info.Viewers, info.Command = Archived, []ViewerInfo{}, fmt.Sprintf("%.*s", maxRetiredCommand, info.Command)
	info.Attention = nil
	s.archive.Retire(info.Name, info)
}

// Erase deletes the archive and the recording of the session with this id, and keeps no more of its output.
func (st *Store) Erase(id string) error {
	err := os.Remove(st.recordingPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, st.config.Archive.Log(id).Forget())
}

// lappedLocked reports whether the output at offset has to come from the archive.
func (s *Session) lappedLocked(offset int64) bool {
	return offset < s.journal.Start() && s.archive.Holds()
}

// A recollection serves a reader that the journal has lapped. It belongs to that reader's goroutine.
type recollection struct{ chunk segment.Chunk }

// next returns the first output of want, and any gap before it. The caller does not hold the session's lock.
func (rc *recollection) next(ctx context.Context, s *Session, want archive.Range) (data []byte, gap Gap, err error) {
	if want.From < rc.chunk.Start || want.From >= rc.chunk.End() {
		s.mu.Lock()
		if want.From >= s.journal.Start() {
			defer s.mu.Unlock()
			return s.journal.AppendRange(nil, want.From, min(want.To, want.From+exactChunkSize)), Gap{}, nil
		}
		s.mu.Unlock()
		if rc.chunk, err = s.archive.Reader(nil).Next(ctx, want); err != nil {
			return nil, Gap{}, err
		}
	}
	if rc.chunk.Start > want.From {
		s.mu.Lock()
		defer s.mu.Unlock()
		return nil, Gap{From: want.From, To: min(rc.chunk.Start, s.journal.Start())}, s.failure
	}
	data = rc.chunk.Data[want.From-rc.chunk.Start:]
	if data = data[:min(len(data), exactChunkSize)]; want.From+int64(len(data)) == rc.chunk.End() {
		rc.chunk = segment.Chunk{}
	}
	return data, Gap{}, nil
}

// advance reads for r, and moves it on.
func (rc *recollection) advance(ctx context.Context, s *Session, r *reader, want archive.Range) ([]byte, Gap, error) {
	data, gap, err := rc.next(ctx, s, want)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.offset = cmp.Or(gap.To, want.From) + int64(len(data))
	return data, gap, err
}
