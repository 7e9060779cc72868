package keeper

import (
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/sessions/internal/journal"
)

// A standIn is the archive as the keeper has it, from one server's end to the next one's start.
type standIn struct {
	store    *archive.Store
	loaded   chan struct{}
	deadline time.Time // after which no program waits for that
}

// newStandIn returns nil if there is nothing to archive to.
func newStandIn(socket string, limits archive.Limits) *standIn {
	if socket == "" || limits.Total == 0 {
		return nil
	}
	s := &standIn{
		store:  archive.New(filepath.Dir(socket), limits, slog.New(slog.DiscardHandler)), // A failure shows as a gap.
		loaded: make(chan struct{}), deadline: time.Now().Add(archive.Patience),
	}
	go func() {
		defer close(s.loaded)
		s.store.Load()
	}()
	return s
}

func (s *standIn) close() {
	if s != nil {
		s.store.Close()
	}
}

// follow returns what archives the output that j has gained. Its first call takes any that the server had not got to.
func (s *standIn) follow(id string, master *os.File, j *journal.Journal) (catchUp func()) {
	if s == nil || !j.Archived() {
		return func() {}
	}
	var log *archive.Log
	var offset int64
	found := make(chan struct{})
	go func() {
		defer close(found)
		<-s.loaded
		log = s.store.Log(id)
		offset = log.End()
	}()
	select {
	case <-found:
	case <-time.After(time.Until(s.deadline)):
	}
	cols, rows := pty.Size(master)
	var output []byte
	return func() {
		select {
		case <-found:
			offset = max(offset, j.Start())
			output = j.AppendRange(output[:0], offset, j.End())
			log.Append(offset, output, cols, rows)
			if offset = j.End(); cap(output) > keptBuffer {
				output = nil
			}
		default:
		}
	}
}

// keptBuffer is above what one read of a terminal brings.
const keptBuffer = 8 << 10
