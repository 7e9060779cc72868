package roster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/sys/atomicfile"
	"github.com/panemux/panemux/sessions"
)

const (
	fileName      = "hosts.json"
	formatVersion = 1

	// saveDelay gathers changes. A large roster waits longer, so that saving takes no more than one part in saveShare of the time.
	saveDelay = 500 * time.Millisecond
	saveShare = 50
)

type file struct {
	Version int          `json:"version"`
	Hosts   []storedHost `json:"hosts"`
}

type storedHost struct {
	Host
	Token Token           `json:"token"`
	List  []sessions.Info `json:"list"`
}

// stored leaves out what a session without an archive keeps off its own machine's disk.
func (r *Roster) stored() (hosts []storedHost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		if e.LastSeen == nil {
			continue
		}
		host := storedHost{Host: e.describe(), Token: e.token, List: e.appendSessions(nil)}
		for i, session := range host.List {
			if host.List[i].Viewers = []sessions.ViewerInfo{}; session.NoArchive && session.Attention != nil {
				host.List[i].Attention = &sessions.Attention{Reason: session.Attention.Reason, Time: session.Attention.Time}
			}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

func (r *Roster) restore(host storedHost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.addLocked(host.Name, host.Token)
	e.Host, e.Online, e.Hub = host.Host, false, ""
	for _, session := range host.List {
		if len(session.ID) > len(host.Name) {
			e.put(&session)
		}
	}
}

// A saver writes the roster a little after it changes. It has a timer only then.
type saver struct {
	path   string // empty if the file is not ours to replace
	log    *slog.Logger
	hosts  func() []storedHost
	opened time.Time

	saving sync.Mutex

	mu     sync.Mutex
	due    *time.Timer
	took   time.Duration
	closed bool
}

func openSaver(dir string, log *slog.Logger, hosts func() []storedHost) *saver {
	atomicfile.Sweep(dir, fileName)
	return &saver{path: filepath.Join(dir, fileName), log: log, hosts: hosts, opened: time.Now()}
}

// read does without a file that it cannot use, since each host says all of it again. One from a later release is left alone.
func (s *saver) read() []storedHost {
	var stored file
	data, err := os.ReadFile(s.path)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if stored.Version > formatVersion {
		err = fmt.Errorf("it has format %d, and this version of panemux reads %d", stored.Version, formatVersion)
		defer func() { s.path = "" }()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("cannot read the hosts' lists; each is empty until its host is back", "path", s.path, "cause", err)
		return nil
	}
	return stored.Hosts
}

func (s *saver) changed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due == nil && !s.closed {
		s.due = time.AfterFunc(max(saveDelay, s.took*saveShare), s.saveIfDue)
	}
}

func (s *saver) saveIfDue() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	due := s.due
	s.due = nil
	s.mu.Unlock()
	if due == nil || s.path == "" {
		return
	}
	due.Stop()

	began := time.Now()
	data, err := json.Marshal(file{formatVersion, s.hosts()})
	took := time.Since(began)
	if err == nil {
		err = atomicfile.Write(s.path, append(data, '\n'))
	}
	if err != nil {
		s.log.Warn("cannot save the hosts' lists", "cause", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.took = took
}

func (s *saver) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.saveIfDue()
}
