package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
)

// maxConflicts bounds the tries at a change that other hubs keep overtaking.
const maxConflicts = 100

var errConflict = errors.New("other hubs keep changing the same record")

// A Table is a set of records with names. A record is a value: neither it nor what it points to is ever changed in place.
type Table[T any] struct {
	ledger *Ledger
	name   string
	follow func(map[string]T)

	// The ledger's syncing guards these.
	rows  map[string]row[T] // by key
	dirty bool

	editing sync.Mutex
}

type row[T any] struct {
	envelope[T]
	revision uint64
	readable bool
}

// An envelope is what is sealed.
type envelope[T any] struct {
	Name   string `json:"name"`
	Record T      `json:"record"`
}

// NewTable adds a table to a ledger that has not been started. Unless follow is nil, it is given all the
// records whenever they change. It must not use the ledger's store.
func NewTable[T any](l *Ledger, name string, follow func(records map[string]T)) *Table[T] {
	t := &Table[T]{ledger: l, name: name, follow: follow, rows: map[string]row[T]{}}
	l.tables[name] = t
	return t
}

func (t *Table[T]) keyOf(name string) string { return t.name + "." + t.ledger.config.Key.Alias(name) }

func (t *Table[T]) reset() { t.rows, t.dirty = map[string]row[T]{}, true }

// apply leaves out a record with a field that it does not know, which may be a limit on a credential.
func (t *Table[T]) apply(key string, revision uint64, sealed []byte) {
	if t.dirty = true; len(sealed) == 0 {
		delete(t.rows, key)
		return
	}
	r := row[T]{revision: revision}
	plain, err := t.ledger.config.Key.Open(sealed, key)
	if err == nil {
		strict := json.NewDecoder(bytes.NewReader(plain))
		strict.DisallowUnknownFields()
		err = strict.Decode(&r.envelope)
	}
	if r.readable = err == nil; !r.readable {
		t.ledger.config.Log.Warn("a shared record is left out; a later version may have written it", "table", t.name, "cause", err)
	}
	t.rows[key] = r
}

func (t *Table[T]) publish() (changed bool) {
	if changed, t.dirty = t.dirty, false; changed && t.follow != nil {
		t.follow(t.recordsLocked())
	}
	return changed
}

func (t *Table[T]) recordsLocked() map[string]T {
	records := make(map[string]T, len(t.rows))
	for _, r := range t.rows {
		if r.readable {
			records[r.Name] = r.Record
		}
	}
	return records
}

// Read returns the records as they are now, on every hub.
func (t *Table[T]) Read() (records map[string]T, err error) {
	_, records, err = t.read()
	return records, err
}

func (t *Table[T]) read() (rows map[string]row[T], records map[string]T, err error) {
	l := t.ledger
	err = l.persist(func() error {
		if err := l.catchUp(); err != nil {
			return err
		}
		l.syncing.Lock()
		defer l.syncing.Unlock()
		rows, records = maps.Clone(t.rows), t.recordsLocked()
		return l.standing.Load().failure // A later look may have left them half read.
	})
	return rows, records, err
}

// Edit has change add to, alter or delete from the present records, and stores the difference, removals first.
// If another hub overtakes it on one of those records, change is called again. The follower is told before Edit returns.
func (t *Table[T]) Edit(change func(records map[string]T) error) (err error) {
	t.editing.Lock()
	defer t.editing.Unlock()
	for range maxConflicts {
		if err = t.editOnce(change); !errors.Is(err, errConflict) {
			break
		}
	}
	return err
}

func (t *Table[T]) editOnce(change func(map[string]T) error) error {
	rows, before, err := t.read()
	if err != nil {
		return err
	}
	after := maps.Clone(before)
	if err := change(after); err != nil {
		return err
	}
	var removed, written []string
	for name := range before {
		if _, kept := after[name]; !kept {
			removed = append(removed, name)
		}
	}
	for name, record := range after {
		if old, had := before[name]; !had || !reflect.DeepEqual(old, record) {
			written = append(written, name)
		}
	}
	if len(removed)+len(written) > 0 {
		defer t.ledger.spread()
	}
	for _, name := range slices.Concat(removed, written) {
		var plain []byte
		if record, kept := after[name]; kept {
			if plain, err = json.Marshal(envelope[T]{name, record}); err != nil {
				return err
			}
		}
		if err := t.write(t.keyOf(name), rows[t.keyOf(name)], plain); err != nil {
			return err
		}
	}
	return nil
}

// spread has every hub take in what this one has stored. If that fails, each does at its next look.
func (l *Ledger) spread() {
	_ = l.config.Conn.Publish(changedSubject, nil)
	_ = l.catchUp()
}

// write stores plain in place of old, or with nil removes that.
func (t *Table[T]) write(key string, old row[T], plain []byte) error {
	l := t.ledger
	var sealed []byte
	if plain != nil {
		sealed = l.config.Key.Seal(plain, key)
	}
	switch most := l.config.Conn.MaxPayload(); {
	case old.revision != 0 && !old.readable:
		return fmt.Errorf("a later version has written the shared %s; upgrade this hub", t.name)
	case int64(len(sealed)+headerRoom) > most && most > 0:
		return fmt.Errorf("the shared %s would be larger than NATS's max_payload of %d bytes", t.name, most)
	}
	overtaken := false
	err := l.persist(func() (err error) {
		overtaken, err = l.standing.Load().buckets.replace(l, key, old.revision, sealed)
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w; the change may yet take effect", err)
	case overtaken:
		return errConflict
	}
	return nil
}

// headerRoom is above what NATS counts of a message besides its record.
const headerRoom = 1 << 10

// Imported returns the names that MarkImported has been given, on any hub.
func (l *Ledger) Imported() (map[string]time.Time, error) { return l.imports.Read() }

// MarkImported is for things from a hub's own files, which must not be imported again after they have been removed.
func (l *Ledger) MarkImported(names ...string) error {
	return l.imports.Edit(func(imports map[string]time.Time) error {
		for _, name := range names {
			imports[name] = time.Now().UTC()
		}
		return nil
	})
}
