package sessions

import (
	"slices"
	"time"

	"github.com/panemux/panemux/sessions/internal/shell"
)

// leaveTime is how soon after its last key a shell must exit, to count as left by its typist.
const leaveTime = 10 * time.Second

// A stint is the input of one viewer since it found the shell at its prompt, with nobody else's between.
type stint struct {
	viewer  string
	inputs  int64 // keyboard.inputs, once the latest has been written
	typedAt time.Time
}

// extendStint notes that the viewer is about to write: keys, or else what its terminal sends by itself.
func (v *Viewer) extendStint(keys bool) {
	k := &v.session.keyboard
	last, inputs := k.stint.Load(), k.inputs.Load()
	unbroken := last != nil && last.viewer == v.info.ID && last.inputs >= inputs
	switch {
	case keys && (unbroken || inputs == 0 || v.session.AtShell()):
		k.stint.Store(&stint{v.info.ID, inputs + 1, time.Now()})
	case unbroken:
		k.stint.Store(&stint{v.info.ID, inputs + 1, last.typedAt})
	}
}

// Dismiss removes an exited session from the list, if it was an interactive shell and this viewer's user
// has just left it, at a terminal. Any other exit is a result, which someone may yet come for.
func (v *Viewer) Dismiss() {
	s := v.session
	argv, last := s.Spec().Argv, s.keyboard.stint.Load()
	_, interactive := shell.Interactive(argv)
	left := last != nil && last.viewer == v.info.ID && last.inputs >= s.keyboard.inputs.Load() && s.exitTime().Sub(last.typedAt) < leaveTime

	s.mu.Lock()
	kept := s.kept || slices.ContainsFunc(s.viewers, func(other *Viewer) bool { return other.options.Keep })
	dismissed := s.exited() && (interactive || len(argv) == 0) && left && v.witness && v.canSize() && !kept
	s.mu.Unlock()
	if dismissed {
		s.store.remove(s)
	}
}
