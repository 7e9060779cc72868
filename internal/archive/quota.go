package archive

import (
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// The archive leaves free a twentieth of its disk, or maxSpare if that is less.
const (
	spareShare = 20
	maxSpare   = 1 << 30
)

// reserve makes room for a write, and counts it as made until release.
func (l *Log) reserve(bytes int64) (release func(), err error) {
	st := l.store
	bytes += blockSize + logOverhead
	charge := func(bytes int64) {
		st.mu.Lock()
		defer st.mu.Unlock()
		l.chargeLocked(bytes)
	}
	// Sealing frees a disk as it does a quota. Nothing is deleted for the disk's sake, since another program may be filling it.
	for err := st.checkDisk(bytes); err != nil; err = st.checkDisk(bytes) {
		if !st.sealOne() {
			return nil, err
		}
	}
	charge(bytes)
	st.trim(l)
	return func() { charge(-bytes) }, nil
}

func (st *Store) checkDisk(bytes int64) error {
	var disk unix.Statfs_t
	if unix.Statfs(st.dir, &disk) != nil && unix.Statfs(filepath.Dir(st.dir), &disk) != nil {
		return nil // The write will say what is wrong.
	}
	size, free := disk.Blocks*uint64(disk.Bsize), disk.Bavail*uint64(disk.Bsize)
	if size > 0 && free < min(size/spareShare, maxSpare)+uint64(bytes) {
		return fmt.Errorf("the disk is nearly full: %d MiB of %d are free", free>>20, size>>20)
	}
	return nil
}

// trim brings l and the whole archive within their quotas: by sealing while that can be done, and then from the oldest segment on.
func (st *Store) trim(l *Log) {
	for st.limits.Total > 0 && !st.closed.Load() {
		st.mu.Lock()
		over := maps.Values(st.logs)
		if l.used > st.sessionLimit() {
			over = slices.Values([]*Log{l})
		} else if st.used <= st.limits.Total {
			st.mu.Unlock()
			return
		}
		owner, e := claimLocked(over)
		sealable := e != nil
		if !sealable {
			owner, e = oldestLocked(over)
		}
		st.mu.Unlock()
		switch {
		case sealable:
			owner.seal(e)
		case e != nil:
			owner.drop(e)
		default:
			return
		}
	}
}

func oldestLocked(logs iter.Seq[*Log]) (owner *Log, oldest *entry) {
	for l := range logs {
		if len(l.entries) > 0 && (oldest == nil || l.entries[0].modified < oldest.modified) {
			owner, oldest = l, l.entries[0]
		}
	}
	return owner, oldest
}

// drop deletes a segment, and with the last one the log's directory.
func (l *Log) drop(e *entry) {
	l.files.Lock()
	defer l.files.Unlock()
	if l.store.closed.Load() || !l.unlist(e) {
		return
	}
	_ = os.Remove(l.path(e.start, rawSuffix)) // It has only one of these.
	_ = os.Remove(l.path(e.start, sealedSuffix))

	l.store.mu.Lock()
	empty := len(l.entries) == 0
	if empty && l.retired != nil {
		l.forgetLocked()
	}
	l.store.mu.Unlock()
	if empty {
		_ = os.RemoveAll(l.dir())
	}
}
