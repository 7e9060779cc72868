package sessions

import (
	"os"
	"strings"

	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions/internal/shell"
)

// respawnNotice is the line of history between a session's output and that of its replacement.
const respawnNotice = "the session was started again"

// maxEarlier is how many of the sessions before it a replacement knows.
const maxEarlier = 16

// Respawn starts spec in place of the exited session old; old.Spec() runs the same program again.
// The name, directory, confinement and pairing are old's, whatever spec says.
func (st *Store) Respawn(old *Session, spec Spec) (*Session, error) {
	was := old.Spec()
	spec.Replaces, spec.Name, spec.PairedWith, spec.Dir = old, was.Name, was.PairedWith, was.Dir
	spec.Sandbox, spec.Network, spec.Host, spec.Container = was.Sandbox, was.Network, was.Host, was.Container

	// Only a shell goes on where it was: a command's arguments are relative to where it
	// started, and a sandbox may write there, so its program must not choose that place.
	_, interactive := shell.Interactive(spec.Argv)
	confined := was.Sandbox || was.Container != "" || st.config.Launcher.SandboxAll() && !was.Host
	if (interactive || len(spec.Argv) == 0) && !confined {
		spec.Dir = firstDirectory(old.Info().Dir, was.Dir)
	}
	return st.Create(spec)
}

// firstDirectory returns the first of paths that is a directory, or "" for the default one.
func firstDirectory(paths ...string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return path
		}
	}
	return ""
}

// inherit gives s, which has yet to start, old's place in the list, and as history what old showed. None of that
// is on the screen or in the output, where a script would take it for the new program's.
func (s *Session) inherit(old *Session) {
	if !old.awaitReady() {
		return
	}
	transcript, size := old.transcript()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	earlier := append([]string{old.id}, old.listing.read().Earlier...)
	s.facts.Earlier, s.facts.ListedAt, s.listedAt = earlier[:min(len(earlier), maxEarlier)], old.listedAt, old.listedAt
	s.screen.Resize(size.Cols, size.Rows)
	s.screen.Write(transcript)
	s.screen.Resize(s.facts.Size.Cols, s.facts.Size.Rows)
	// The cursor is below the text, so this many line feeds scroll off all of that and no more.
	s.screen.Write([]byte(strings.Repeat("\n", s.facts.Size.Rows-1) + "\x1b[H"))
	s.screen.MarkGap(respawnNotice)
	s.settled.position = s.screen.Position()
}

// transcript returns what draws the session's history and screens, one below the other, on a terminal of size.
func (s *Session) transcript() (transcript []byte, size Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	size = s.facts.Size
	painter := vt.NewPainter(size.Cols, size.Rows)
	painter.AtOnce()
	transcript = painter.Leave(painter.Handover(nil, s.screen, vt.AllHistory))
	if s.screen.Modes().AltScreen {
		transcript = append(transcript, strings.ReplaceAll(string(s.screen.AppendANSI(nil, false)), "\n", "\r\n")...)
	}
	return transcript, size
}

// replace removes old, and pairs its shells with successor.
func (st *Store) replace(old, successor *Session) {
	for _, s := range st.List() {
		if s.Spec().PairedWith == old.id {
			s.pairWith(successor)
		}
	}
	old.announcer.setSuccessor(successor.id)
	st.remove(old)
}

func (s *Session) pairWith(other *Session) {
	if !s.awaitReady() {
		return
	}
	defer s.saver.saveChanges()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts.Spec.PairedWith = other.id
	s.writeNoteLocked()
	s.changedLocked()
}
