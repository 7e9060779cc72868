package attention

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

const (
	fileName      = "attention.json"
	formatVersion = 1

	// saveInterval is the least time between two writes.
	saveInterval = 100 * time.Millisecond
)

type file struct {
	Version  int               `json:"version"`
	Sessions map[string]record `json:"sessions"`
}

// A memory keeps the records on disk, without making anyone wait for it.
type memory struct {
	path  string // empty if the file is not ours to replace
	log   *slog.Logger
	dirty chan struct{}

	mu      sync.Mutex
	records map[string]record
}

func openMemory(dir string, log *slog.Logger) *memory {
	m := &memory{path: filepath.Join(dir, fileName), log: log, dirty: make(chan struct{}, 1), records: map[string]record{}}
	atomicfile.Sweep(dir, fileName)
	var stored file
	data, err := os.ReadFile(m.path)
	if err == nil && len(data) > 0 { // A power cut may leave it empty.
		err = json.Unmarshal(data, &stored)
	}
	switch {
	case stored.Version > formatVersion:
		log.Error("the marks have a newer format; none will be saved until the file is removed", "path", m.path, "format", stored.Version)
		m.path = ""
	case err == nil:
		maps.Copy(m.records, stored.Sessions)
	case !errors.Is(err, fs.ErrNotExist):
		log.Warn("cannot read the marks; starting with none", "path", m.path, "cause", err)
	}
	return m
}

func (m *memory) get(id string) record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records[id]
}

func (m *memory) put(id string, r record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records[id] == r {
		return
	}
	if m.records[id] = r; r == (record{}) {
		delete(m.records, id)
	}
	select {
	case m.dirty <- struct{}{}:
	default:
	}
}

func (m *memory) retain(wanted func(id string) bool) {
	m.mu.Lock()
	records := maps.Clone(m.records)
	m.mu.Unlock()
	for id := range records {
		if !wanted(id) {
			m.put(id, record{})
		}
	}
}

// keep saves each change, the last one too, until ctx ends.
func (m *memory) keep(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-m.dirty:
			m.save()
		case <-ctx.Done():
		}
		select {
		case <-time.After(saveInterval):
		case <-ctx.Done():
		}
	}
	if len(m.dirty) > 0 {
		m.save()
	}
}

// save leaves a failure to the next change.
func (m *memory) save() {
	m.mu.Lock()
	data, _ := json.Marshal(file{formatVersion, m.records}) // They have nothing that JSON cannot hold.
	m.mu.Unlock()
	if m.path == "" {
		return
	}
	if err := atomicfile.WriteUnsynced(m.path, append(data, '\n')); err != nil {
		m.log.Warn("cannot save the marks", "cause", err)
	}
}
