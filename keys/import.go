package keys

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/panemux/panemux/internal/ledger"
)

// importName stands for the secret itself, whatever it is called, and whichever hub's file has it.
func (r sharedRecord) importName() string {
	switch {
	case r.Key != nil:
		e, _ := parseOneKey(r.Key.Line) // It has been indexed.
		return "key " + keyText(e.key)
	case r.Token != nil:
		return "token " + string(r.Token.Digest)
	}
	return "share " + r.Share.ID
}

// importOwn gives the other hubs this one's name, its owner's token and the credentials in its file. None is imported
// twice, so none comes back after it has been removed.
func (s *Store) importOwn() error {
	shared := s.records.shared
	imported, err := shared.ledger.Imported()
	if err != nil {
		return err
	}
	owner := tokenRecord{TokenInfo: TokenInfo{Name: ownerName + "@" + shared.hub, Role: Owner, CreatedAt: wallClock()}, Digest: s.ownerDigest}
	var fresh []sharedRecord
	var names []string
	for _, one := range append(s.records.latest.Load().oneByOne(), sharedRecord{Token: &owner}) {
		if _, done := imported[one.importName()]; !done {
			fresh, names = append(fresh, one), append(names, one.importName())
		}
	}
	var held map[string]bool
	err = shared.edit(func(r *records) error {
		if err := r.addHub(shared.hub); err != nil {
			return err
		}
		// The owner's token that this hub had before has been replaced, or else is still in use.
		r.Tokens = slices.DeleteFunc(r.Tokens, func(t tokenRecord) bool { return t.Name == owner.Name && t.Digest != owner.Digest })
		held = s.adopt(r, fresh)
		return nil
	})
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !held[name] })
	if err := shared.ledger.MarkImported(names...); err != nil {
		return err
	}
	for _, name := range names {
		imported[name] = wallClock()
	}
	shared.imported.Store(&imported)
	return nil
}

// pruneOwn takes what has been revoked out of the hub's own file, which holds again if the hub leaves the others, or their store is lost.
func (s *Store) pruneOwn() {
	shared := s.records.shared
	if !shared.ledger.Loaded() { // A new ledger lacks even what has not been revoked.
		return
	}
	imported := *shared.imported.Load()
	held := sync.OnceValue(shared.all.Load().importNames) // Most hubs have nothing in their file.
	if err := s.records.prune(func(one sharedRecord) bool {
		_, done := imported[one.importName()]
		return done && !held()[one.importName()]
	}); err != nil {
		s.log.Error("a revoked credential is still in this hub's own file, and would hold again without --nats", "cause", err)
	}
}

func (r *records) importNames() map[string]bool {
	names := map[string]bool{}
	for _, one := range r.oneByOne() {
		names[one.importName()] = true
	}
	return names
}

// addHub keeps a hub's name from any host, with a host's token that has no secret.
func (r *records) addHub(name string) error {
	switch i := slices.IndexFunc(r.Tokens, func(t tokenRecord) bool { return t.Name == name }); {
	case i < 0:
		r.Tokens = append(r.Tokens, tokenRecord{TokenInfo: TokenInfo{Name: name, Role: Machine, Hub: true}})
	case !r.Tokens[i].Hub:
		return fmt.Errorf("%w: a token is named %s, as this hub is; give the hub another --hub-name", ledger.ErrForeign, name)
	}
	return nil
}

// adopt adds the records that r lacks, and returns the import names of all that it then has.
// A name that is taken gets the hub's after it, unless it is a host's.
func (s *Store) adopt(r *records, fresh []sharedRecord) (held map[string]bool) {
	hub, each := s.records.shared.hub, r.oneByOne()
	held, taken := r.importNames(), map[string]bool{}
	for _, one := range each {
		taken[one.name()] = true
	}
	for _, one := range fresh {
		if held[one.importName()] {
			continue
		}
		if one = one.ofHub(hub, taken[one.name()]); taken[one.name()] {
			s.log.Warn("a credential is not imported, since the hubs have another of its name", "credential", one.name())
			continue
		}
		each, held[one.importName()], taken[one.name()] = append(each, one), true, true
	}
	*r = *gather(each)
	return held
}

// ofHub returns a copy that means on every hub what r has meant on one.
func (r sharedRecord) ofHub(hub string, rename bool) sharedRecord {
	switch {
	case r.Key != nil && rename:
		r.Key = new(*r.Key)
		r.Key.Name += "@" + hub
	case r.Token != nil && rename && r.Token.Role != Machine:
		r.Token = new(*r.Token)
		r.Token.Name += "@" + hub
	case r.Share != nil && !strings.Contains(r.Share.Session, "/"):
		r.Share = new(*r.Share)
		r.Share.Session = hub + "/" + r.Share.Session
	}
	return r
}

func (f *recordFile) prune(revoked func(sharedRecord) bool) error {
	f.editing.Lock()
	defer f.editing.Unlock()
	own := f.latest.Load().oneByOne()
	kept := slices.DeleteFunc(slices.Clone(own), revoked)
	if len(kept) == len(own) {
		return nil
	}
	r := gather(kept)
	if err := r.index(); err != nil {
		return err
	}
	if err := f.saveLocked(r); err != nil {
		return err
	}
	f.latest.Store(r)
	return nil
}
