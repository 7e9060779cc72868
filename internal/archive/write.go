package archive

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/vt"
)

// A segment ends with the line that takes it past its size, which is an eighth of a small quota, within these.
const (
	minSegmentSize = 64 << 10
	maxSegmentSize = 1 << 20
)

// A head is where a log is written next. Log.files guards it.
type head struct {
	found    sync.Once
	end      atomic.Int64 // the offset after the last output that was written; read without the lock
	unbroken atomic.Int64 // no output is missing from here to the end; read without the lock
	open     *entry       // nil if the next output starts a segment
	size     int64        // of open's file
	endsLine bool
	screen   vt.AltWatch
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// End returns the offset after the last output that has been written.
func (l *Log) End() int64 {
	if l == nil {
		return 0
	}
	l.head.found.Do(l.findHead)
	return l.head.end.Load()
}

// Covers reports whether all of r is known to be on disk.
func (l *Log) Covers(r Range) bool {
	if l == nil || l.End() < r.To || l.head.unbroken.Load() > r.From {
		return false
	}
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	return len(l.entries) > 0 && l.entries[0].start <= r.From
}

// findHead goes on from the last whole record that an earlier process wrote.
func (l *Log) findHead() {
	l.files.Lock()
	defer l.files.Unlock()
	l.store.mu.Lock()
	var last *entry
	if n := len(l.entries); n > 0 {
		last = l.entries[n-1]
	}
	l.store.mu.Unlock()
	if last == nil {
		return
	}
	h := &l.head
	h.unbroken.Store(last.start)
	s, err := l.read(last.start)
	if err != nil {
		h.end.Store(last.start)
		return
	}
	if h.end.Store(s.end()); s.sealed == nil {
		h.open, h.size, h.endsLine = last, int64(s.size), bytes.HasSuffix(s.raw.Data, []byte{'\n'})
		h.screen.OnAlt = s.raw.Alt
		h.screen.Write(s.raw.Data)
	}
}

// write adds what the log lacks of c. After a failure, the rest of c is a gap.
func (l *Log) write(c *segment.Chunk) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for from := max(c.Start, l.End()); from < c.End(); {
		part := c.Slice(from, from+l.fitting(from, c.Data[from-c.Start:]))
		*buffer = segment.AppendRecords((*buffer)[:0], &part)
		release, err := l.reserve(int64(len(*buffer)))
		if err != nil {
			return err
		}
		err = l.extend(&part, *buffer)
		if release(); err != nil {
			return err
		}
		from = part.End()
	}
	return nil
}

// fitting ends the open segment if output, which is at offset, may not go there. It returns how much one segment takes of it.
func (l *Log) fitting(offset int64, output []byte) int64 {
	l.files.Lock()
	defer l.files.Unlock()
	h, target := &l.head, min(max(l.store.sessionLimit()/8, minSegmentSize), maxSegmentSize)
	if offset != h.end.Load() {
		h.unbroken.Store(offset)
		h.open, h.screen = nil, vt.AltWatch{} // Better a full-screen program in the text than lines left out.
	}
	if h.size >= target && h.endsLine || h.size >= target+vt.MaxLineLength {
		h.open = nil
	}
	if h.open == nil {
		h.size = 0
	}
	room := min(max(target-h.size, 0), int64(len(output)))
	rest := output[room:min(int64(len(output)), room+target)]
	if i := bytes.IndexByte(rest, '\n'); i >= 0 {
		return room + int64(i) + 1
	}
	return room + int64(len(rest))
}

// extend writes the records of c. No file stays open, so a session costs no descriptor.
func (l *Log) extend(c *segment.Chunk, records []byte) error {
	l.files.Lock()
	defer l.files.Unlock()
	h := &l.head
	if l.isShut() {
		return nil
	}
	file, err := l.openHead(c.Start)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteAt(records, h.size); err != nil {
		return errors.Join(err, file.Truncate(h.size))
	}
	h.size, h.endsLine = h.size+int64(len(records)), bytes.HasSuffix(c.Data, []byte{'\n'})
	h.screen.Write(c.Data)
	h.end.Store(c.End())

	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.resizeLocked(h.open, h.size)
	h.open.modified, h.open.dirty = c.Stamps[len(c.Stamps)-1].Time.UnixNano(), true
	return nil
}

// isShut reports whether the log's files may no longer change. The caller holds l.files.
func (l *Log) isShut() bool {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	return l.forgotten || l.store.closed.Load()
}

// openHead opens the open segment, or starts one at offset.
func (l *Log) openHead(offset int64) (*os.File, error) {
	h := &l.head
	l.store.mu.Lock()
	if h.open != nil && h.open.claimed { // The disk held this output back until after Finish.
		h.open = nil
	}
	torn := h.open != nil && h.open.size != h.size
	var twin *entry
	if n := len(l.entries); n > 0 && l.entries[n-1].start == offset {
		twin = l.entries[n-1]
	}
	l.store.mu.Unlock()

	if h.open != nil {
		file, err := os.OpenFile(l.path(h.open.start, rawSuffix), os.O_WRONLY, 0)
		if err == nil && torn {
			_ = file.Truncate(h.size) // What is left over fails its checksum.
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		l.unlist(h.open) // Someone has deleted it.
		h.unbroken.Store(offset)
	}
	if twin != nil && l.unlist(twin) { // It is empty or cannot be read, and here is its output again.
		_ = os.Remove(l.path(offset, sealedSuffix))
	}
	return l.startSegment(offset)
}

func (l *Log) startSegment(offset int64) (*os.File, error) {
	for _, dir := range []string{l.store.dir, l.dir()} {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	file, err := os.OpenFile(l.path(offset, rawSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	heading := segment.AppendHeading(nil, l.head.screen.OnAlt)
	if _, err := file.Write(heading); err != nil {
		file.Close()
		return nil, errors.Join(err, os.Remove(file.Name()))
	}
	h := &l.head
	h.open, h.size = &entry{start: offset, size: int64(len(heading))}, int64(len(heading))
	h.end.Store(offset)
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.addLocked(h.open)
	return file, nil
}
