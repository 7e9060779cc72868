package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A replica is how far the tables have followed the store.
//
// It asks the leader for each record in turn. A watch would be quicker, but may sit on a server that is behind
// or has gone, and says so only after many seconds.
type replica struct {
	buckets  *buckets
	revision uint64
	read     time.Time // when it last took a record, or found none to take
}

// A table takes the changes to its records, and shows them only when it is told to.
type table interface {
	reset()
	apply(key string, revision uint64, sealed []byte)
	publish() (changed bool)
}

// catchUp returns nil once the tables have every change that was made before it was called. Callers who come together share one look.
func (l *Ledger) catchUp() error {
	called := time.Now()
	l.syncing.Lock()
	defer l.syncing.Unlock()
	now := *l.standing.Load()
	if now.tried.After(called) {
		return now.failure
	}
	now.tried = time.Now()
	if now.failure = l.readLocked(); now.failure != nil {
		l.standing.Store(&now)
		return now.failure
	}
	now.imported = now.imported && now.buckets == l.copy.buckets
	now.buckets, now.confirmed = l.copy.buckets, now.tried

	// The tables come first, so that nobody finds the ledger trusted and a table still old.
	changed := false
	for _, t := range l.tables {
		changed = t.publish() || changed
	}
	l.standing.Store(&now)
	l.lapse.Reset(time.Until(now.confirmed.Add(l.config.Grace)))
	if changed {
		l.announceLocked()
	}
	return nil
}

func (l *Ledger) readLocked() error {
	c := &l.copy
	stream, err := l.look()
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if c.buckets != nil { // An empty one would revoke everything.
			return fmt.Errorf("the bucket %s has gone; restore it, or restart a hub to begin a new one", recordsBucket)
		}
		if err = l.createRecords(); err == nil {
			stream, err = l.look()
		}
	}
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	switch {
	case c.buckets == nil || c.buckets.description != info.Config.Description:
		b, err := l.bind(info.Config.Description)
		if err != nil {
			return err
		}
		l.startOverLocked(b)
	case info.State.LastSeq < c.revision:
		return errors.New("the store has lost changes that this hub has seen; if it was restored from a backup, restart every hub")
	case time.Now().Round(0).Sub(c.read) > markerLife/2: // By the wall clock, which runs while the machine sleeps.
		l.startOverLocked(c.buckets)
	}
	for c.revision < info.State.LastSeq {
		if err := l.readNextLocked(stream, info.State.LastSeq); err != nil {
			return err
		}
	}
	c.read = time.Now()
	return nil
}

func (l *Ledger) startOverLocked(b *buckets) {
	l.copy.buckets, l.copy.revision, l.copy.read = b, 0, time.Now()
	for _, t := range l.tables {
		t.reset()
	}
}

func (l *Ledger) readNextLocked(stream jetstream.Stream, last uint64) error {
	message, err := request(l, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, l.copy.revision+1, jetstream.WithGetMsgSubject(subjectsOf(recordsBucket)+">"))
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) { // The rest were markers, and have been swept.
		l.copy.revision = last
		return nil
	}
	if err != nil {
		return err
	}
	key := strings.TrimPrefix(message.Subject, subjectsOf(recordsBucket))
	name, _, _ := strings.Cut(key, ".")
	if t := l.tables[name]; t != nil {
		t.apply(key, message.Sequence, message.Data)
	}
	l.copy.revision = message.Sequence
	return nil
}
