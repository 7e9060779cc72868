package layout

import (
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/ledger"
)

// All the layouts are one record, since a change to one takes sessions out of others.
const sharedName = "layouts"

// Share makes the layouts those of a ledger that is yet to be started. Those in the file join them once, with home before this machine's ids.
func (s *Store) Share(l *ledger.Ledger, home string) {
	own, _ := s.All()
	s.set(nil)
	s.shared = ledger.NewTable(l, sharedName, func(records map[string]file) { s.set(records[sharedName].Layouts) })
	mark := "layouts of " + home
	l.OnLoad(func() error {
		imported, err := l.Imported()
		if _, done := imported[mark]; done || err != nil || len(own) == 0 {
			return err
		}
		if err := s.editShared(func(layouts []Tree) ([]Tree, error) { return adopt(layouts, own, home), nil }); err != nil {
			return err
		}
		return l.MarkImported(mark)
	})
}

func adopt(layouts, own []Tree, home string) []Tree {
	for _, tree := range own {
		for _, id := range tree.Sessions() {
			if !strings.Contains(id, "/") {
				tree = tree.Replace(id, home+"/"+id)
			}
		}
		layouts = slices.Concat(layouts, Keep([]Tree{tree}, func(id string) bool { return !Of(layouts, id).IsSplit() }))
	}
	return layouts
}

func (s *Store) editShared(edit func([]Tree) ([]Tree, error)) error {
	return s.shared.Edit(func(records map[string]file) error {
		layouts, err := edit(records[sharedName].Layouts)
		records[sharedName] = file{formatVersion, layouts}
		return err
	})
}
