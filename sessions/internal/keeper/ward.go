package keeper

import (
	"os"
	"time"

	"github.com/panemux/panemux/sessions/internal/journal"
)

// A ward is a program in the keeper's care.
type ward struct {
	id              string
	pid             int
	master, journal *os.File

	status   *int
	exitedAt time.Time
	exited   chan struct{} // closed once there is a status
}

func newWard(m message, pid int) *ward {
	return &ward{id: m.ID, pid: pid, master: m.files[0], journal: m.files[1], exited: make(chan struct{})}
}

func (w *ward) exit(status int, at time.Time) {
	w.status, w.exitedAt = &status, at
	close(w.exited)
}

// drain reads the terminal into the journal and the archive until a server comes, which also sets a deadline on master.
func (w *ward) drain(serverCame <-chan struct{}, archive *standIn) {
	j, err := journal.Map(w.journal)
	if err != nil {
		return // The program waits for the next server, and loses nothing.
	}
	defer j.Unmap()
	j.Recover()
	for catchUp := archive.follow(w, j); ; {
		catchUp()
		n, err := w.master.Read(j.Room())
		if err == nil {
			j.Commit(n)
			continue
		}
		// Nobody has the terminal open, but the program may open it again.
		select {
		case <-serverCame:
			return
		case <-w.exited: // What it wrote last fits in the terminal, where the server finds it.
			return
		case <-time.After(reopenInterval):
		}
	}
}
