// Package journal keeps a session's recent output in memory that the server and the keeper
// share, addressed by byte offset since the session began.
//
// The shared file, format 1, is a header, a ring of output, and two note slots (see note.go).
// Only one process writes at a time. A Journal does no locking of its own.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	magic   = 0x4a584d50 // "PMXJ"
	version = 1

	// readAhead is the part of the ring in front of the write position. It is kept zeroed,
	// so that Recover can tell how much a read put there.
	readAhead = 64 << 10

	headerSize = 64
)

// header starts the file. Both processes are on one machine, so it is in native byte order.
type header struct {
	magic, version uint32
	ringSize       int64
	end            atomic.Int64
	bookmark       atomic.Int64
	archived       atomic.Bool  // false in the first release, which left zeros from here on
	floor          atomic.Int64 // no output before it is held
}

// A Journal is one process's view of a session's output.
type Journal struct {
	header   *header
	ring     []byte
	base     int64 // the offset of ring[0] in the first lap
	retained int64

	file     *os.File // nil when frozen
	mapping  []byte
	nextNote uint64 // 0 until the slots have been read
}

// Create returns the file of an empty journal that retains size bytes.
// Its pages take no memory until output reaches them.
func Create(size int) (*os.File, error) {
	file, err := createShared()
	if err != nil {
		return nil, err
	}
	h := header{magic: magic, version: version, ringSize: int64(size) + readAhead}
	if err = file.Truncate(headerSize + h.ringSize); err == nil {
		_, err = file.WriteAt(unsafe.Slice((*byte)(unsafe.Pointer(&h)), unsafe.Sizeof(h)), 0)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Map opens the journal in file, which stays the caller's to close after Unmap.
func Map(file *os.File) (*Journal, error) {
	var h header
	if _, err := file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&h)), unsafe.Sizeof(h)), 0); err != nil {
		return nil, fmt.Errorf("read the journal's header: %w", err)
	}
	if h.magic != magic || h.ringSize <= readAhead {
		return nil, errors.New("the journal's header is damaged")
	}
	if h.version != version {
		return nil, fmt.Errorf("the journal has format %d, and this panemux reads format %d", h.version, version)
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, int(headerSize+h.ringSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return &Journal{
		header:   (*header)(unsafe.Pointer(&mapping[0])),
		ring:     mapping[headerSize:],
		retained: h.ringSize - readAhead,
		file:     file,
		mapping:  mapping,
	}, nil
}

// Frozen returns a read-only journal, in ordinary memory, whose last bytes are data and end at end.
func Frozen(data []byte, end int64) *Journal {
	size := int64(len(data))
	j := &Journal{header: new(header), ring: data, base: end - size, retained: size}
	j.header.end.Store(end)
	return j
}

// Unmap releases the shared memory. The journal must not be used again.
func (j *Journal) Unmap() {
	if j.mapping != nil {
		_ = unix.Munmap(j.mapping) // Fails only for a range that is not mapped.
	}
}

// Start is the offset of the oldest byte still held.
func (j *Journal) Start() int64 { return max(j.base, j.header.floor.Load(), j.End()-j.retained) }

// Shed lets go of the output before an offset, and of the memory that holds it.
func (j *Journal) Shed(before int64) {
	if j.mapping == nil || before <= j.Start() {
		return
	}
	j.header.floor.Store(before)
	// Room is left alone, since a read may be filling it.
	page, size := int64(os.Getpagesize()), int64(len(j.ring))
	for from, to := j.End()+readAhead, before+size; from < to; {
		length := int64(len(j.span(from, to)))
		start := headerSize + from%size
		if first, last := (start+page-1)/page*page, (start+length)/page*page; first < last {
			releasePages(j.mapping[first:last])
		}
		from += length
	}
}

// HasShed reports whether the journal holds less than it has room for.
func (j *Journal) HasShed() bool { return j.header.floor.Load() > max(j.End()-j.retained, 0) }

// End is the offset that the next byte will have.
func (j *Journal) End() int64 { return j.header.end.Load() }

// Bookmark is an offset that survives the process which set it.
func (j *Journal) Bookmark() int64 { return j.header.bookmark.Load() }

// SetBookmark moves the bookmark.
func (j *Journal) SetBookmark(offset int64) { j.header.bookmark.Store(offset) }

// Archived reports whether whoever fills the journal is also to archive its output.
func (j *Journal) Archived() bool { return j.header.archived.Load() }

// SetArchived decides that.
func (j *Journal) SetArchived(archived bool) { j.header.archived.Store(archived) }

// Room is where the next read should land. It never overlaps what AppendRange may return,
// so it can be filled without the lock that guards readers.
func (j *Journal) Room() []byte {
	end := j.End()
	return j.span(end, end+readAhead)
}

// Commit publishes the first n bytes of Room.
func (j *Journal) Commit(n int) {
	end := j.End()
	// The first lap's pages are zero already, and touching them would cost memory.
	from, to := max(end+readAhead, int64(len(j.ring))), end+readAhead+int64(n)
	for from < to {
		stale := j.span(from, to)
		clear(stale)
		from += int64(len(stale))
	}
	j.header.end.Store(end + int64(n))
}

// Recover commits what a killed process had read but not yet committed. Trailing NUL bytes
// of that read are lost; terminals ignore them.
func (j *Journal) Recover() {
	// Reading the file, unlike the mapping, does not allocate untouched pages.
	room := make([]byte, len(j.Room()))
	n, _ := j.file.ReadAt(room, headerSize+j.End()%int64(len(j.ring)))
	j.Commit(len(bytes.TrimRight(room[:n], "\x00")))
}

// AppendRange appends the bytes in [from, to), which must lie between Start and End.
func (j *Journal) AppendRange(dst []byte, from, to int64) []byte {
	for from < to {
		part := j.span(from, to)
		dst = append(dst, part...)
		from += int64(len(part))
	}
	return dst
}

// span returns as much of [from, to) as is contiguous in the ring.
func (j *Journal) span(from, to int64) []byte {
	size := int64(len(j.ring))
	i := (from - j.base) % size
	return j.ring[i:min(size, i+to-from)]
}
