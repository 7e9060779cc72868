package keys

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/ledger"
)

// sharedRecords take the place of the file, on one of several hubs.
type sharedRecords struct {
	ledger *ledger.Ledger
	table  *ledger.Table[sharedRecord]
	hub    string // this one's name

	// Once the ledger is no longer trusted, only hosts' tokens hold: their links give them nothing, and their work goes on.
	all, ofHosts atomic.Pointer[records]

	imported atomic.Pointer[map[string]time.Time] // by import name, as of this hub's own import
}

// A sharedRecord is one credential. Each is stored on its own, so that hubs do not contend, and none is too large.
type sharedRecord struct {
	Key   *keyRecord   `json:"key,omitempty"`
	Token *tokenRecord `json:"token,omitempty"`
	Share *shareRecord `json:"share,omitempty"`
	Added time.Time    `json:"added"`
}

// name is unique among the records.
func (r sharedRecord) name() string {
	switch {
	case r.Key != nil:
		return "key " + r.Key.Name
	case r.Token != nil:
		return "token " + r.Token.Name
	}
	return "share " + r.Share.ID
}

func (r *records) oneByOne() (each []sharedRecord) {
	for _, key := range r.Keys {
		each = append(each, sharedRecord{Key: &key})
	}
	for _, token := range r.Tokens {
		each = append(each, sharedRecord{Token: &token})
	}
	for _, share := range r.Shares {
		each = append(each, sharedRecord{Share: &share})
	}
	return each
}

// gather is the reverse of oneByOne. It leaves them unindexed.
func gather(each []sharedRecord) *records {
	r := &records{Version: recordsVersion}
	for _, one := range each {
		switch {
		case one.Key != nil:
			r.Keys = append(r.Keys, *one.Key)
		case one.Token != nil:
			r.Tokens = append(r.Tokens, *one.Token)
		case one.Share != nil:
			r.Shares = append(r.Shares, *one.Share)
		}
	}
	return r
}

func oldestFirst(byName map[string]sharedRecord) []sharedRecord {
	return slices.SortedFunc(maps.Values(byName), func(a, b sharedRecord) int {
		if order := a.Added.Compare(b.Added); order != 0 {
			return order
		}
		return cmp.Compare(a.name(), b.name())
	})
}

// JoinLedger makes the named keys, tokens, shares and tickets those of a ledger that is yet to be started, on the hub of this name.
// It is for before any login.
func (s *Store) JoinLedger(l *ledger.Ledger, hub string) error {
	if err := checkHostName(hub); err != nil {
		return err
	}
	shared := &sharedRecords{ledger: l, hub: hub}
	shared.follow(nil)
	shared.table = ledger.NewTable(l, "credentials", shared.follow)
	s.records.shared = shared
	l.OnChange(s.watches.recheck)
	l.OnChange(s.pruneOwn)
	l.OnLoad(s.importOwn)
	return nil
}

func (sh *sharedRecords) follow(byName map[string]sharedRecord) {
	// A key that only a later version can read is left out, as a record with a field of a later version is.
	each := slices.DeleteFunc(oldestFirst(byName), func(one sharedRecord) bool { return one.Key != nil && gather([]sharedRecord{one}).index() != nil })
	all := gather(each)
	ofHosts := gather(slices.DeleteFunc(each, func(one sharedRecord) bool { return one.Token == nil || one.Token.Role != Machine }))
	_, _ = all.index(), ofHosts.index() // Only a key can fail.
	sh.all.Store(all)
	sh.ofHosts.Store(ofHosts)
}

func (sh *sharedRecords) load() *records {
	if sh.ledger.Trusted() {
		return sh.all.Load()
	}
	return sh.ofHosts.Load()
}

// edit may call change more than once.
func (sh *sharedRecords) edit(change func(*records) error) error {
	return sh.table.Edit(func(byName map[string]sharedRecord) error {
		r, err := gather(oldestFirst(byName)).edited(change)
		if err != nil {
			return err
		}
		old := maps.Clone(byName)
		clear(byName)
		for _, one := range r.oneByOne() {
			one.Added = cmp.Or(old[one.name()].Added, time.Now().UTC())
			byName[one.name()] = one
		}
		return nil
	})
}

// lookUpAfresh is for a login, which sees whatever has been done on another hub before it.
func (s *Store) lookUpAfresh(lookUp func() (Identity, error)) (Identity, error) {
	who, err := lookUp()
	if shared := s.records.shared; shared != nil {
		shared.ledger.Refresh(err != nil)
		who, err = lookUp()
	}
	return who, err
}

// orCutOff puts the true cause in place of err, if a credential may be good for all that this hub knows.
func (s *Store) orCutOff(err error) error {
	if shared := s.records.shared; shared != nil && !shared.ledger.Trusted() {
		return ledger.ErrCutOff
	}
	return err
}

// isHub reports whether a host is the machine of one of the hubs.
func (s *Store) isHub(host string) bool {
	shared := s.records.shared
	return shared != nil && (host == shared.hub || shared.all.Load().hubs[host])
}
