package files

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// TrackDrafts has each file that is being written noted in ledger, a private directory, and removes
// those that a crash left there. Call it before any other use, in the one process that has ledger.
func (w *FS) TrackDrafts(ledger string) {
	w.ledger = ledger
	entries, _ := os.ReadDir(ledger) // It is made with the first draft.
	for _, entry := range entries {
		note := filepath.Join(ledger, entry.Name())
		if draft, err := os.Readlink(note); err == nil && filepath.Base(draft) == entry.Name() {
			_ = w.Remove(draft) // It may have been put in place just before the crash.
			_ = os.Remove(note)
		}
	}
}

// newDraft names a file in dir. The caller calls done once nothing has that name.
func (w *FS) newDraft(dir string) (path string, done func()) {
	name := ".panemux-" + rand.Text()
	path = filepath.Join(dir, name)
	note := filepath.Join(w.ledger, name)
	// A write that cannot be noted still goes ahead: the ledger's disk may be the only full one.
	if w.ledger == "" || os.MkdirAll(w.ledger, 0o700) != nil || os.Symlink(path, note) != nil {
		return path, func() {}
	}
	return path, func() { _ = os.Remove(note) }
}
