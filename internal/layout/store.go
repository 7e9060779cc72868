package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/sys/atomicfile"
)

const (
	fileName      = "layouts.json"
	formatVersion = 1
)

// ErrFull is the error for a layout of more than MaxPanes.
var ErrFull = fmt.Errorf("a layout holds at most %d sessions", MaxPanes)

type file struct {
	Version int    `json:"version"`
	Layouts []Tree `json:"layouts"`
}

// A Store holds the layouts of a state directory. A session is in at most one.
type Store struct {
	path string // empty if the file is not ours to replace
	log  *slog.Logger
	// shared, unless it is nil, takes the place of the file.
	shared *ledger.Table[file]

	changing sync.Mutex // is held across a change and its saving

	mu      sync.Mutex
	layouts []Tree
	changed chan struct{}
}

// Open reads the layouts in dir. A file that cannot be read is left alone, and new layouts then last only as long as the process.
func Open(dir string, log *slog.Logger) *Store {
	s := &Store{path: filepath.Join(dir, fileName), log: log, changed: make(chan struct{})}
	atomicfile.Sweep(dir, fileName)
	var err error
	if s.layouts, err = read(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Error("cannot read the layouts; none will be saved until the file is mended or removed", "path", s.path, "cause", err)
		s.path = ""
	}
	return s
}

func read(path string) ([]Tree, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored file
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	if stored.Version != formatVersion {
		return nil, fmt.Errorf("it has format %d, and this version of panemux reads %d", stored.Version, formatVersion)
	}
	if err := Check(stored.Layouts...); err != nil {
		return nil, err
	}
	return stored.Layouts, nil
}

// All returns the layouts, and a channel that is closed when they next change.
func (s *Store) All() (layouts []Tree, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.layouts, s.changed
}

// Of returns the layout among layouts that has the session, or else the session alone.
func Of(layouts []Tree, id string) Tree {
	if i := slices.IndexFunc(layouts, func(t Tree) bool { return t.Has(id) }); i >= 0 {
		return layouts[i]
	}
	return Tree{Session: id}
}

// Keep returns the layouts that are still splits with only the wanted sessions in them.
func Keep(layouts []Tree, wanted func(id string) bool) []Tree {
	kept := []Tree{}
	for _, t := range layouts {
		if t = t.Keep(wanted); t.IsSplit() {
			kept = append(kept, t)
		}
	}
	return kept
}

// Change replaces the layout of a session, whose new members leave any other. Sessions that are
// not present are forgotten first. Among several hubs, change may be called again.
func (s *Store) Change(id string, present func(id string) bool, change func(Tree) Tree) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	edit := func(layouts []Tree) ([]Tree, error) { return changed(Keep(layouts, present), id, change) }
	if s.shared != nil {
		return s.editShared(edit)
	}
	layouts, _ := s.All()
	layouts, err := edit(layouts)
	if err == nil {
		s.set(layouts)
		s.save(layouts)
	}
	return err
}

func changed(layouts []Tree, id string, change func(Tree) Tree) ([]Tree, error) {
	old := Of(layouts, id)
	next := change(old)
	if len(next.Sessions()) > MaxPanes {
		return nil, ErrFull
	}
	layouts = Keep(layouts, func(id string) bool { return !old.Has(id) && !next.Has(id) })
	if next.IsSplit() {
		layouts = append(layouts, next)
	}
	return layouts, nil
}

func (s *Store) set(layouts []Tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.layouts, s.changed = layouts, make(chan struct{})
}

// save leaves a failure to the next change, since a full disk is no reason to refuse a split.
func (s *Store) save(layouts []Tree) {
	if s.path == "" {
		return
	}
	data, err := json.Marshal(file{formatVersion, layouts})
	if err == nil {
		err = atomicfile.Write(s.path, append(data, '\n'))
	}
	if err != nil {
		s.log.Warn("cannot save the layouts", "cause", err)
	}
}
