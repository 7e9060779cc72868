package sessions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/panemux/panemux/internal/sys/heap"
	"github.com/panemux/panemux/internal/sys/privatedir"
)

const (
	exitedLifetime = 24 * time.Hour
	saveInterval   = 15 * time.Second
	mendInterval   = time.Second
)

// keepHouse saves changed screens, for after a reboot, drops sessions that exited long ago,
// gives back memory, and puts back what someone has deleted from the state directory.
func (st *Store) keepHouse() {
	saves, mends := time.NewTicker(saveInterval), time.NewTicker(mendInterval)
	defer saves.Stop()
	defer mends.Stop()
	var trimmer heap.Trimmer
	for {
		select {
		case <-st.ctx.Done():
			return
		case now := <-saves.C:
			st.tidy(now)
		case now := <-mends.C:
			st.mend()
			st.restQuiet(now)
			trimmer.Tick()
		}
	}
}

func (st *Store) restQuiet(now time.Time) {
	for _, s := range st.busy.takeQuiet(now) {
		if st.ctx.Err() == nil {
			s.rest()
		}
	}
}

func (st *Store) tidy(now time.Time) {
	for _, s := range st.List() {
		switch {
		case st.ctx.Err() != nil:
			return
		case s.exited() && now.Sub(s.exitTime()) > exitedLifetime:
			st.remove(s)
		default:
			s.saver.saveChanges()
		}
	}
}

func (st *Store) mend() {
	if _, err := os.Stat(filepath.Join(st.config.Dir, snapshotDir)); errors.Is(err, fs.ErrNotExist) {
		if privatedir.Make(st.config.Dir) != nil || makeDirectories(st.config.Dir) != nil {
			return // Each save that fails says why.
		}
		st.config.Log.Warn("the saved sessions were deleted; saving them again")
		for _, s := range st.List() {
			s.mu.Lock()
			s.saver.saved.Store(false)
			s.routeAgentLocked()
			shed := s.journal.HasShed()
			s.mu.Unlock()
			if shed && isClosed(s.ready) {
				s.saver.saveAll()
			}
		}
		st.tidy(time.Now())
	}
	st.keeper.Mend()
}

func makeDirectories(stateDir string) error {
	for _, dir := range []string{snapshotDir, agentDir, recordingDir} {
		if err := os.MkdirAll(filepath.Join(stateDir, dir), 0o700); err != nil {
			return err
		}
	}
	return nil
}
