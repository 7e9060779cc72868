package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
)

const (
	rawSuffix    = ".raw"
	sealedSuffix = ".sealed"

	// blockSize is the unit in which most file systems give out space.
	blockSize = 4 << 10
	// logOverhead is what a log takes besides its segments: a directory, and the record of its session.
	logOverhead = 2 * blockSize
)

// A Log is the archive of one session. A nil Log has nothing, and keeps nothing.
type Log struct {
	store *Store
	id    string
	queue queue

	files sync.Mutex // held while any of its files changes
	head  head

	// Store.mu guards these.
	entries   []*entry // oldest first
	used      int64    // bytes on disk, and those about to be
	finished  bool     // there will be no more output
	forgotten bool
	retired   *Retired // nil while its session is listed
}

// An entry is what is remembered of a segment. Store.mu guards it.
type entry struct {
	start    int64
	size     int64 // of its file
	modified int64 // when its last output came, in Unix nanoseconds
	sealed   bool
	claimed  bool // someone has set out to seal it. It stays so after a failure.
	dirty    bool // it has been written to since it was last synced
}

func (e *entry) blocks() int64 { return (e.size + blockSize - 1) / blockSize * blockSize }

func (l *Log) dir() string { return filepath.Join(l.store.dir, l.id) }

func (l *Log) path(start int64, suffix string) string {
	return filepath.Join(l.dir(), fmt.Sprintf("%016x%s", start, suffix))
}

// load lists the log's segments, and clears away what a crash left half done.
func (l *Log) load() {
	files, err := os.ReadDir(l.dir())
	if err != nil {
		l.store.log.Error("cannot read a session's archive", "session", l.id, "cause", err)
	}
	var found []*entry
	for _, file := range files {
		suffix := filepath.Ext(file.Name())
		start, err := strconv.ParseUint(strings.TrimSuffix(file.Name(), suffix), 16, 63)
		if strings.HasPrefix(file.Name(), ".") {
			_ = os.Remove(filepath.Join(l.dir(), file.Name()))
		}
		info, statErr := file.Info()
		if err != nil || statErr != nil || suffix != rawSuffix && suffix != sealedSuffix {
			continue
		}
		if n := len(found); n > 0 && found[n-1].start == int64(start) { // It was sealed, and the raw form sorts first.
			_ = os.Remove(l.path(int64(start), rawSuffix))
			found = found[:n-1]
		}
		found = append(found, &entry{start: int64(start), size: info.Size(), modified: info.ModTime().UnixNano(), sealed: suffix == sealedSuffix})
	}
	retired := l.readRetired()

	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.retired, l.finished = retired, retired != nil
	for _, e := range found {
		l.addLocked(e)
	}
}

func (l *Log) chargeLocked(bytes int64) {
	l.used += bytes
	l.store.used += bytes
}

func (l *Log) addLocked(e *entry) {
	if len(l.entries) == 0 {
		l.chargeLocked(logOverhead)
	}
	l.entries = append(l.entries, e)
	l.chargeLocked(e.blocks())
}

func (l *Log) resizeLocked(e *entry, size int64) {
	l.chargeLocked(-e.blocks())
	e.size = size
	l.chargeLocked(e.blocks())
}

func (l *Log) hasLocked(e *entry) bool {
	i, found := slices.BinarySearchFunc(l.entries, e.start, func(other *entry, start int64) int { return cmp.Compare(other.start, start) })
	return found && l.entries[i] == e
}

// unlist takes e out of the log, and reports whether it was there. The caller holds l.files.
func (l *Log) unlist(e *entry) bool {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if !l.hasLocked(e) {
		return false
	}
	l.entries = slices.DeleteFunc(l.entries, func(other *entry) bool { return other == e })
	if l.chargeLocked(-e.blocks()); len(l.entries) == 0 {
		l.chargeLocked(-logOverhead)
	}
	if l.head.open == e {
		l.head.open = nil
	}
	return true
}

// starts returns the offset at which each segment begins.
func (l *Log) starts() []int64 {
	if l == nil {
		return nil
	}
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	starts := make([]int64, len(l.entries))
	for i, e := range l.entries {
		starts[i] = e.start
	}
	return starts
}

// Holds reports whether any of the session's output is on disk, or on its way there.
func (l *Log) Holds() bool {
	if l == nil {
		return false
	}
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	return len(l.entries) > 0 || !l.finished && l.store.limits.Total > 0
}

// Finish says that there will be no more output. It waits, within Patience, until the last is on disk.
func (l *Log) Finish() {
	if l == nil {
		return
	}
	l.Flush()
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.finished = true
	l.store.nudge()
}

func (l *Log) lastModifiedLocked() time.Time {
	if len(l.entries) == 0 {
		return time.Time{}
	}
	return time.Unix(0, l.entries[len(l.entries)-1].modified)
}

// A stored is a segment as it was read from disk.
type stored struct {
	sealed *segment.Sealed // nil if it is raw
	raw    segment.Chunk
	size   int // of a raw one's whole records
}

// read tries the raw form first, which is removed only once the sealed one is there.
func (l *Log) read(start int64) (s stored, err error) {
	file, err := os.ReadFile(l.path(start, rawSuffix))
	if err == nil {
		s.raw, s.size, err = segment.DecodeRaw(start, file)
	} else if errors.Is(err, fs.ErrNotExist) {
		if file, err = os.ReadFile(l.path(start, sealedSuffix)); err == nil {
			s.sealed, err = segment.OpenSealed(start, file)
		}
	}
	return s, err
}

func (s *stored) end() int64 {
	if s.sealed != nil {
		return s.sealed.End
	}
	return s.raw.End()
}

func (s *stored) chunk() (segment.Chunk, error) {
	if s.sealed != nil {
		return s.sealed.Chunk()
	}
	return s.raw, nil
}
