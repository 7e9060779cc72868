package sessions

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/journal"
)

const (
	idBytes = 6

	// term names what the emulator implements, whatever terminal a viewer has.
	term = "xterm-256color"
)

// Create starts a session.
func (st *Store) Create(spec Spec) (*Session, error) {
	spec.Size = cmp.Or(spec.Size, defaultSize)
	if err := spec.validate(); err != nil {
		return nil, err
	}
	replaced := spec.Replaces
	if spec.Replaces = nil; replaced != nil && !replaced.exited() {
		return nil, fmt.Errorf("session %s is still running", replaced.id)
	}
	spec.NoArchive = spec.NoArchive || replaced != nil && replaced.Spec().NoArchive // It inherits that one's history.
	id, err := st.reserve(spec.Name, replaced)
	if err != nil {
		return nil, err
	}
	defer st.workers.Done()

	s, err := st.start(id, spec, replaced)
	if err == nil && replaced != nil {
		st.replace(replaced, s)
	}
	st.mu.Lock()
	if err != nil {
		delete(st.names, id)
		st.mu.Unlock()
		return nil, err
	}
	st.sessions[id] = s
	st.mu.Unlock()
	if st.ctx.Err() != nil { // Shutdown may have missed it.
		s.suspend()
	}
	st.evict()
	s.publish(EventCreated, "")
	st.workers.Go(s.pump)
	return s, nil
}

// reserve claims a place and a name, and makes Shutdown wait for the caller.
func (st *Store) reserve(name string, replaced *Session) (id string, err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.ctx.Err() != nil {
		return "", ErrShutdown
	}
	if err := st.checkRoomLocked(); err != nil {
		return "", err
	}
	if err := st.checkNameLocked(name, replaced); err != nil {
		return "", err
	}
	random := make([]byte, idBytes)
	_, _ = rand.Read(random) // It never fails.
	id = hex.EncodeToString(random)
	st.names[id] = name
	st.workers.Add(1)
	return id, nil
}

func (st *Store) start(id string, spec Spec, replaced *Session) (*Session, error) {
	command, err := st.config.Launcher.Command(launch.Request{
		Argv: spec.Argv, Dir: spec.Dir, Term: term,
		Env:     append([]string{sessionSetting(id), "SSH_AUTH_SOCK=" + st.agentPath(id), "COLORTERM=truecolor"}, spec.Env...),
		Sandbox: spec.Sandbox, Network: spec.Network, Host: spec.Host, Container: spec.Container,
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSpawn, err)
	}
	spec.Dir, spec.Sandbox = cmp.Or(command.Dir, spec.Dir), command.Sandboxed
	command.Stdin, spec.Stdin = spec.Stdin, nil
	now := time.Now()
	s := st.newSession(facts{
		ID: id, Spec: spec, Command: cmp.Or(strings.Join(spec.Argv, " "), filepath.Base(st.config.Launcher.Shell())),
		Size: spec.Size, Dir: spec.Dir, Epoch: 1, CreatedAt: now, LastActivity: now,
	})
	if spec.Record {
		if err := s.recorder.begin(spec.Size, st.config.RecordingsSize); err != nil {
			_ = s.archive.Forget() // It has no files.
			return nil, err
		}
	}
	if replaced != nil {
		s.inherit(replaced)
	}
	s.showOnLocked(spec.Display)
	s.facts.Spec.Display = Display{} // It is the caller's, and no part of what would start the session again.
	s.routeAgentLocked()
	if err := s.spawn(command); err != nil {
		s.recorder.close()
		_ = os.Remove(s.recorder.path)
		s.saver.discard()
		_ = s.archive.Forget() // It has no files.
		return nil, err
	}
	close(s.ready)
	if replaced != nil {
		s.saver.saveAll() // Its history is in no journal.
	} else {
		s.saver.saveChanges()
	}
	return s, nil
}

// sessionSetting is in the environment of a session's programs.
func sessionSetting(id string) string { return "PANEMUX_SESSION=" + id }

func (s *Session) spawn(command launch.Command) error {
	master, slave, err := pty.Open(s.facts.Size.Cols, s.facts.Size.Rows)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrOpenPTY, err)
	}
	defer slave.Close()
	s.setWindowLocked(master)
	file, err := s.createJournal()
	if err != nil {
		master.Close()
		return fmt.Errorf("%w: %w", ErrOpenPTY, err)
	}
	// Before the program exists, so that no crash leaves a program that nothing describes.
	s.writeNoteLocked()
	s.journal.SetArchived(s.archive != nil)

	if s.program, err = s.store.keeper.Start(s.id, command.OnTerminal(slave.Name()), master, slave, file); err != nil {
		s.journal.Unmap()
		return fmt.Errorf("%w: %q: %w", ErrSpawn, command.Path, err)
	}
	s.facts.PID = s.program.PID
	s.listLocked()
	return nil
}

func (s *Session) createJournal() (*os.File, error) {
	file, err := journal.Create(s.store.config.JournalSize)
	if err != nil {
		return nil, err
	}
	if s.journal, err = journal.Map(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
