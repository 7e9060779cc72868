package archive

import (
	"errors"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
)

const (
	// Output is written once there is batchSize of it, or after batchTime.
	batchSize = 128 << 10
	batchTime = time.Second

	// queueLimit is how much may wait behind a write before the program does.
	queueLimit = 3 * batchSize
)

var errStalled = errors.New("the disk has stalled")

// A queue holds a log's output on its way to the disk. An idle one has no buffer, timer or goroutine.
type queue struct {
	mu            sync.Mutex
	writing, next *batch
	stalled       bool // someone has given up waiting for writing
}

type batch struct {
	*segment.Chunk
	due     bool
	timer   *time.Timer
	written chan struct{}
}

var chunks = sync.Pool{New: func() any { return new(segment.Chunk) }}

// Append archives the output at an offset, which came just now on a terminal of this size. It is for one goroutine, which
// it holds back while the disk is behind, but within Patience: after that, output is left out until the disk moves.
func (l *Log) Append(offset int64, output []byte, cols, rows int) {
	if l == nil || len(output) == 0 || l.store.limits.Total == 0 {
		return
	}
	q := &l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.next != nil && (len(q.next.Data) >= queueLimit || q.next.End() != offset) {
		if l.hurryLocked(q.next); q.next != nil && !l.awaitLocked(q.writing) {
			return
		}
	}
	if q.next == nil {
		b := &batch{Chunk: chunks.Get().(*segment.Chunk), written: make(chan struct{})}
		b.timer = time.AfterFunc(batchTime, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			l.hurryLocked(b)
		})
		q.next = b
	}
	q.next.Add(segment.Stamp{Offset: offset, Time: time.Now(), Cols: cols, Rows: rows}, output)
	if len(q.next.Data) >= batchSize {
		l.hurryLocked(q.next)
	}
}

// Flush waits, within Patience, until the output so far is on disk or has failed to get there.
func (l *Log) Flush() {
	if l == nil {
		return
	}
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	if last := l.hurryAllLocked(); last != nil {
		l.awaitLocked(last)
	}
}

// hurry is Flush that leaves the waiting to its caller.
func (l *Log) hurry() (written <-chan struct{}) {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	if last := l.hurryAllLocked(); last != nil {
		return last.written
	}
	nothing := make(chan struct{})
	close(nothing)
	return nothing
}

func (l *Log) hurryAllLocked() (last *batch) {
	if last = l.queue.next; last == nil {
		return l.queue.writing
	}
	l.hurryLocked(last)
	return last
}

// hurryLocked has b written as soon as the batch before it has been.
func (l *Log) hurryLocked(b *batch) {
	q := &l.queue
	if b.due = true; q.next == b && q.writing == nil {
		b.timer.Stop()
		q.writing, q.next = b, nil
		go l.writeBatch(b)
	}
}

// awaitLocked lets go of the queue until b has been written, and reports false if the disk has stalled.
func (l *Log) awaitLocked(b *batch) (written bool) {
	q := &l.queue
	if q.stalled {
		return false
	}
	writing := q.writing
	q.mu.Unlock()
	written = awaitClose(b.written, Patience)
	q.mu.Lock()
	if !written && q.writing == writing {
		q.stalled = true
		go l.store.report(errStalled) // The server's log may be on that disk.
	}
	return written
}

func (l *Log) writeBatch(b *batch) {
	l.store.appended.Add(int64(len(b.Data)))
	release := l.store.writers.Take()
	err := l.write(b.Chunk)
	release()
	b.Data = b.Data[:0]
	chunks.Put(b.Chunk)

	q := &l.queue
	q.mu.Lock()
	q.writing, q.stalled = nil, false
	if q.next != nil && q.next.due {
		l.hurryLocked(q.next)
	}
	q.mu.Unlock()
	close(b.written)
	l.store.nudge()
	l.store.report(err)
}
