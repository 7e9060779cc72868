package keys

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
)

// KeyInfo describes an authorized key.
type KeyInfo struct {
	Name        string `json:"name"`
	Role        Role   `json:"role"`
	Type        string `json:"type"`
	Fingerprint string `json:"fingerprint"`
	Authority   bool   `json:"cert_authority"`
	Restricted  bool   `json:"restricted"`
	// ExpiresAt is zero for a key without expiry-time.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Source is the file, and line, that lists the key. It is empty for one from [Store.AddKey].
	Source string `json:"source"`
	Hosts  Scope  `json:"hosts,omitempty"`
	// Personal is set for a person's own key. Its rights and expiry are those of their login, and without one it has no role.
	Personal bool `json:"personal,omitempty"`
}

type keyRecord struct {
	Name  string `json:"name"`
	Role  Role   `json:"role"`
	Line  string `json:"line"`
	Hosts Scope  `json:"hosts,omitempty"`
	// Person is set for someone's own key, which has no role or hosts of its own.
	Person personID `json:"person,omitempty"`
}

func (k keyRecord) limited() bool { return k.Hosts != "" || k.isOwn() }

func (e *entry) info() KeyInfo {
	return KeyInfo{
		Name: e.name, Role: e.role, Type: e.key.Type(), Fingerprint: ssh.FingerprintSHA256(e.key),
		Authority: e.authority, Restricted: e.any(), ExpiresAt: e.expires, Source: e.source, Hosts: e.hosts,
	}
}

func (s *Store) infoOf(e *entry) KeyInfo {
	info := e.info()
	if info.Personal = e.person != ""; info.Personal {
		g, _ := s.grantOfPerson(e.person) // Without a login, it is empty.
		info.Role, info.Hosts, info.ExpiresAt = g.role, g.hosts, g.expires
	}
	return info
}

// place tells a person where to find the entry.
func (e *entry) place() string {
	if e.source == "" {
		return fmt.Sprintf("the key named %q", e.name)
	}
	return e.source
}

func (e *entry) knownAs(ref string) bool {
	return e.name == ref || ssh.FingerprintSHA256(e.key) == ref
}

// Keys lists the authorized keys, in the order in which they are tried.
func (s *Store) Keys() []KeyInfo {
	list := []KeyInfo{}
	for _, e := range s.entries() {
		list = append(list, s.infoOf(e))
	}
	return list
}

// KeyProblems says which lines and files of keys are being ignored, and why.
func (s *Store) KeyProblems() []string { return slices.Clone(s.files.current(0).problems) }

func (s *Store) entries() []*entry {
	files, named := s.files.current(0), s.records.load().keyring
	pairs := slices.DeleteFunc(slices.Clone(files.pairs.entries), func(e *entry) bool { return named.byKey[keyID(e.key)] != nil })
	return slices.Concat(files.listed.entries, named.entries, pairs)
}

// entryOf returns the first that lists key, or nil.
func (s *Store) entryOf(key ssh.PublicKey) *entry {
	id := keyID(key)
	for _, e := range s.entries() {
		if keyID(e.key) == id {
			return e
		}
	}
	return nil
}

// AddKey authorizes the key in line, which is in authorized_keys format and may have options.
func (s *Store) AddKey(name string, role Role, line string) (KeyInfo, error) {
	return s.AddScopedKey(name, role, "", line)
}

// AddScopedKey is [Store.AddKey] for a key that is limited to some hosts.
func (s *Store) AddScopedKey(name string, role Role, hosts Scope, line string) (KeyInfo, error) {
	if err := checkNamed(name, role); err != nil {
		return KeyInfo{}, err
	}
	e, err := parseOneKey(line)
	if err != nil {
		return KeyInfo{}, err
	}
	if len(e.line) > maxKeyLine {
		return KeyInfo{}, fmt.Errorf("the key's line is longer than %d bytes", maxKeyLine)
	}
	e.name, e.role, e.hosts = name, role, hosts
	return e.info(), s.addRecord(func(r *records) error {
		// With two entries, the key might not get the role that was asked for, or outlive its removal.
		if other := s.entryOf(e.key); other != nil {
			return fmt.Errorf("that key is already authorized: see %s", other.place())
		}
		if slices.ContainsFunc(r.Keys, func(k keyRecord) bool { return k.Name == name }) {
			return fmt.Errorf("a key is already named %q", name)
		}
		if err := checkRoom(len(r.Keys)-count(r.Keys, keyRecord.isOwn), "named keys"); err != nil {
			return err
		}
		r.Keys = append(r.Keys, keyRecord{Name: name, Role: role, Line: e.line, Hosts: hosts})
		return nil
	})
}

// RemoveKey removes a key that [Store.AddKey] added, given its name or fingerprint.
func (s *Store) RemoveKey(ref string) error {
	return s.removeRecord(func(r *records) error {
		known := func(e *entry) bool { return e.knownAs(ref) }
		named := s.records.load().keyring.entries
		if i := slices.IndexFunc(named, known); i >= 0 {
			r.Keys = slices.DeleteFunc(r.Keys, func(k keyRecord) bool { return k.Name == named[i].name })
			return nil
		}
		listed := s.entries()
		if i := slices.IndexFunc(listed, known); i >= 0 {
			return fmt.Errorf("that key comes from %s; remove it there", listed[i].source)
		}
		return fmt.Errorf("no key has the name or fingerprint %q", ref)
	})
}
