package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	recordsVersion = 1
	// limitedVersion is written only while a record has a limit that a reader of the first would pass over.
	limitedVersion = 2

	// maxRecords bounds the named keys, the named tokens and the shares, each on their own.
	maxRecords = 1000
	// maxKeyLine is sshd's limit, and keeps a full file within maxFileSize.
	maxKeyLine = 8 << 10
)

// records are the credentials that are made and removed through the store.
// Once indexed they do not change: an edit works on a copy.
type records struct {
	Version int           `json:"version"`
	Keys    []keyRecord   `json:"keys"`
	Tokens  []tokenRecord `json:"tokens"`
	Shares  []shareRecord `json:"shares"`

	keyring  keyring
	byDigest map[digest]grant
	byShare  map[boundShare]grant
	hubs     map[string]bool
	logins   map[personID][]tokenRecord // oldest first
}

// recordFile keeps the records on disk. Logins never wait for the disk.
type recordFile struct {
	path    string
	latest  atomic.Pointer[records]
	refused chan struct{}  // wakes keepSaving
	shared  *sharedRecords // unless it is nil, it has the records that hold

	editing sync.Mutex
	unsaved bool // latest lacks a record that the file has
}

func openRecords(path string) (*recordFile, error) {
	r := &records{Version: recordsVersion}
	data, err := readSecret(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	default:
		if err := r.decode(data); err != nil {
			return nil, fmt.Errorf("%s: %w; restore it, or remove it to forget every named key, token and share", path, err)
		}
	}
	f := &recordFile{path: path, refused: make(chan struct{}, 1)}
	f.latest.Store(r)
	if data != nil {
		_ = f.reserve(r) // A disk that is full already must not keep the server from starting.
	}
	return f, nil
}

func (r *records) decode(data []byte) error {
	if err := json.Unmarshal(data, r); err != nil {
		return err
	}
	if r.Version != recordsVersion && r.Version != limitedVersion {
		return fmt.Errorf("it has version %d, and this panemux reads versions %d and %d", r.Version, recordsVersion, limitedVersion)
	}
	return r.index()
}

// leastVersion is the oldest format that holds all that the records say.
func (r *records) leastVersion() int {
	if slices.ContainsFunc(r.Keys, keyRecord.limited) || slices.ContainsFunc(r.Tokens, tokenRecord.limited) || slices.ContainsFunc(r.Shares, shareRecord.limited) {
		return limitedVersion
	}
	return recordsVersion
}

func (r *records) index() error {
	r.Version = r.leastVersion()
	r.byDigest, r.byShare, r.hubs = map[digest]grant{}, map[boundShare]grant{}, map[string]bool{}
	r.logins = map[personID][]tokenRecord{}
	for _, key := range r.Keys {
		e, err := parseOneKey(key.Line)
		if err != nil {
			return fmt.Errorf("key %q: %w", key.Name, err)
		}
		e.name, e.role, e.hosts, e.person = key.Name, key.Role, key.Hosts, key.Person
		r.keyring.add(e)
	}
	for _, token := range r.Tokens {
		if token.isLogin() {
			r.logins[token.Person.id()] = append(r.logins[token.Person.id()], token)
		}
		if token.Hub {
			r.hubs[token.Name] = true
		} else {
			r.byDigest[token.Digest] = token.grant()
		}
	}
	for _, share := range r.Shares {
		if share.Key != "" {
			r.byShare[boundShare(share.ID)] = share.grant()
		} else {
			r.byDigest[share.Digest] = share.grant()
		}
	}
	return nil
}

func (f *recordFile) load() *records {
	if f.shared != nil {
		return f.shared.load()
	}
	return f.latest.Load()
}

// edited applies change to a copy of the records, less those that have expired.
func (r *records) edited(change func(*records) error) (*records, error) {
	old := r
	r = &records{
		Version: recordsVersion,
		Keys:    slices.Clone(old.Keys),
		Tokens:  slices.DeleteFunc(slices.Clone(old.Tokens), func(t tokenRecord) bool { return expired(t.ExpiresAt) }),
		Shares:  slices.DeleteFunc(slices.Clone(old.Shares), func(s shareRecord) bool { return expired(s.ExpiresAt) }),
	}
	if err := change(r); err != nil {
		return nil, err
	}
	return r, r.index()
}

// addRecord makes a change that gives access. It has no effect unless it is saved, with room to undo it.
func (s *Store) addRecord(change func(*records) error) error {
	f := s.records
	if f.shared != nil {
		return f.shared.edit(change)
	}
	f.editing.Lock()
	defer f.editing.Unlock()
	r, err := f.load().edited(change)
	if err != nil {
		return err
	}
	if err = f.reserve(r); err == nil {
		err = f.saveLocked(r)
	}
	if err != nil {
		return fmt.Errorf("cannot save the credential: %w", err)
	}
	f.latest.Store(r)
	return nil
}

// removeRecord makes a change that takes access away. It has effect even if it cannot be saved.
// While an earlier one is not saved, nobody is told that there is nothing to remove.
func (s *Store) removeRecord(change func(*records) error) error {
	f := s.records
	if f.shared != nil {
		return f.shared.edit(change)
	}
	f.editing.Lock()
	defer f.editing.Unlock()
	r, err := f.load().edited(change)
	if err != nil {
		return errors.Join(err, f.flushLocked())
	}
	f.latest.Store(r)
	f.unsaved = true
	s.watches.recheck()
	if err = f.flushLocked(); err != nil {
		select {
		case f.refused <- struct{}{}:
		default:
		}
	}
	return err
}

func checkRoom(count int, what string) error {
	if count >= maxRecords {
		return fmt.Errorf("there are already %d %s, the most allowed; remove one first", maxRecords, what)
	}
	return nil
}
