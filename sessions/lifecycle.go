package sessions

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/sessions/internal/journal"
	"github.com/panemux/panemux/sessions/internal/procs"
)

// exitTimeout is how long the exit of a program that has been killed may take to be reported.
const exitTimeout = 2 * time.Second

// Close ends the session's processes and removes it.
func (s *Session) Close() error { return s.store.Close(s) }

// Close ends the processes of several sessions at once, and removes them.
func (st *Store) Close(sessions ...*Session) error {
	if err := st.enter(); err != nil {
		return err
	}
	defer st.workers.Done()

	if err := st.endProcesses(sessions); err != nil {
		for _, s := range sessions {
			s.setClosing(false)
		}
		return fmt.Errorf("cannot find the processes to end, so nothing was removed: %w", err)
	}
	deadline := time.Now().Add(exitTimeout)
	for _, s := range sessions {
		select {
		case <-s.done:
		case <-time.After(time.Until(deadline)):
			if !s.exited() { // Its program outlived SIGKILL, or its pump has stopped.
				s.program.Abandon()
			}
		}
		st.remove(s)
	}
	return nil
}

func (st *Store) endProcesses(sessions []*Session) (err error) {
	var running, outlived []int
	exited := map[int]string{}
	for _, s := range sessions {
		if s.setClosing(true) {
			running = append(running, s.program.PID)
		} else {
			exited[s.listing.read().PID] = sessionSetting(s.id)
		}
	}
	st.endInContainers(sessions)
	if len(exited) > 0 {
		outlived, err = procs.Outlived(exited)
	}
	if err != nil || len(running)+len(outlived) == 0 {
		return err
	}
	return procs.End(append(running, outlived...)...)
}

// endInContainers ends the programs of those sessions that are in one, which are not our descendants.
func (st *Store) endInContainers(sessions []*Session) {
	settings := map[string][]string{}
	for _, s := range sessions {
		if container := s.Spec().Container; container != "" {
			settings[container] = append(settings[container], sessionSetting(s.id))
		}
	}
	var ending sync.WaitGroup
	for container := range settings {
		ending.Go(func() {
			if err := launch.EndInContainer(container, settings[container]); err != nil {
				st.config.Log.Warn("cannot end programs in a container", "container", container, "cause", err)
			}
		})
	}
	ending.Wait()
}

// enter makes Shutdown wait until the caller marks itself done with st.workers.
func (st *Store) enter() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.ctx.Err() != nil {
		return ErrShutdown
	}
	st.workers.Add(1)
	return nil
}

// setClosing reports whether there is a program to end.
func (s *Session) setClosing(closing bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = closing
	nudge(s.resume)
	return s.program != nil && s.facts.ExitedAt.IsZero()
}

// finish records the exit of a program whose output has all been read.
func (s *Session) finish() {
	status, _ := s.program.Status()
	s.recorder.close()
	s.archive.Finish()

	s.mu.Lock()
	s.facts.ExitedAt, s.facts.EndedAt = time.Now(), s.program.ExitTime()
	if status != procs.UnknownStatus {
		s.facts.ExitCode = &status
	}
	// In ordinary memory, the journal lasts as long as its last reader and needs no descriptor.
	shared := s.journal
	s.journal = journal.Frozen(shared.AppendRange(nil, shared.Start(), shared.End()), shared.End())
	shared.Unmap()
	s.keyboard.stop(ErrExited)
	s.listLocked()
	s.saver.saved.Store(false)
	closing := s.closing
	s.mu.Unlock()

	if !closing {
		s.saver.saveAll()
	}
	s.publish(EventExited, "")

	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.done)
	s.routeAgentLocked()
	s.wakeAllLocked()
}

// fail ends every reader with cause, unless there is an earlier one.
func (s *Session) fail(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return
	}
	if !errors.Is(cause, ErrShutdown) {
		s.log.Error("the session's output has stopped", "cause", cause)
	}
	s.failure = cause
	s.keyboard.stop(cause)
	s.wakeAllLocked()
	nudge(s.resume)
}

// suspend stops the pump and whoever is typing, so that the keeper can take over.
func (s *Session) suspend() {
	s.fail(ErrShutdown)
	if s.program != nil {
		_ = s.program.Master.SetDeadline(time.Now()) // It is closed if the program has exited.
	}
}

// release saves a suspended session and lets go of its shared memory.
func (s *Session) release() {
	switch {
	case !isClosed(s.ready): // What is stored is still the best there is.
	case s.exited():
		s.saver.saveChanges()
	default:
		s.saver.saveAll()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	shared := s.journal
	s.journal = journal.Frozen(nil, shared.End())
	shared.Unmap()
}
