package keys

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// People's own keys are counted apart from the named ones, so that they cannot crowd those out.
const (
	maxOwnKeys     = 10
	maxPeoplesKeys = 5000
)

func (k keyRecord) isOwn() bool { return k.Person != "" }

// ownName is what its person calls a key. To others it is their address, a slash, and that.
func ownName(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// personOf returns the grant of someone who may manage keys of their own.
func (s *Store) personOf(who Identity) (grant, error) {
	if err := s.Allow(who, OwnKeys, ""); err != nil {
		return grant{}, err
	}
	return s.grantOf(who)
}

// OwnKeys lists the keys that a person has added.
func (s *Store) OwnKeys(who Identity) ([]KeyInfo, error) {
	g, err := s.personOf(who)
	if err != nil {
		return nil, err
	}
	list := []KeyInfo{}
	for _, e := range s.records.load().keyring.entries {
		if e.person == g.person {
			list = append(list, s.ownInfo(e))
		}
	}
	return list, nil
}

func (s *Store) ownInfo(e *entry) KeyInfo {
	info := s.infoOf(e)
	info.Name = ownName(info.Name)
	return info
}

// AddOwnKey lets a person in by SSH with the key in line. It has whatever rights they have, and works only while they have a login.
func (s *Store) AddOwnKey(who Identity, name, line string) (KeyInfo, error) {
	g, err := s.personOf(who)
	if err != nil {
		return KeyInfo{}, err
	}
	e, err := parsePlainKey(line, "a key of your own")
	switch {
	case err != nil:
		return KeyInfo{}, err
	case !isName(name):
		return KeyInfo{}, errBadName
	}
	e.name, e.person = g.name+"/"+name, g.person
	return s.ownInfo(e), s.addRecord(func(r *records) error {
		theirs := func(k keyRecord) bool { return k.Person == g.person }
		switch other := s.entryOf(e.key); {
		case other != nil && other.person == g.person:
			return fmt.Errorf("you have added that key already, as %q", ownName(other.name))
		case other != nil: // Whose it is, is not for everyone to know.
			return errors.New("that key is already in use on this server; add another, or ask an owner")
		case slices.ContainsFunc(r.Keys, func(k keyRecord) bool { return k.Name == e.name || theirs(k) && ownName(k.Name) == name }):
			return fmt.Errorf("a key is already named %q", name)
		case count(r.Keys, theirs) >= maxOwnKeys:
			return fmt.Errorf("you have %d keys, the most allowed; remove one first", maxOwnKeys)
		case count(r.Keys, keyRecord.isOwn) >= maxPeoplesKeys:
			return fmt.Errorf("people have added %d keys, the most allowed; an owner can remove some", maxPeoplesKeys)
		}
		r.Keys = append(r.Keys, keyRecord{Name: e.name, Line: keyText(e.key), Person: g.person})
		return nil
	})
}

// RemoveOwnKey removes one of a person's keys, given its name or fingerprint.
func (s *Store) RemoveOwnKey(who Identity, ref string) error {
	g, err := s.personOf(who)
	if err != nil {
		return err
	}
	return s.removeRecord(func(r *records) error {
		for _, e := range s.records.load().keyring.entries {
			if e.person == g.person && (ownName(e.name) == ref || ssh.FingerprintSHA256(e.key) == ref) {
				r.Keys = slices.DeleteFunc(r.Keys, func(k keyRecord) bool { return k.Name == e.name })
				return nil
			}
		}
		return fmt.Errorf("you have no key with the name or fingerprint %.80q", ref)
	})
}
