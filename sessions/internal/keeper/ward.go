package keeper

import (
	"os"
	"time"

	"github.com/panemux/panemux/sessions/internal/journal"
)

// A ward is a program in the keeper's care.
type ward struct {
	id      string
	pid     int
	master  master
	journal *os.File

	status   *int
	exitedAt time.Time
	exited   chan struct{} // closed once there is a status
}

func newWard(m message, pid int) *ward {
	w := &ward{id: m.ID, pid: pid, master: master{open: m.files[0]}, journal: m.files[1], exited: make(chan struct{})}
	w.master.park()
	return w
}

func (w *ward) exit(status int, at time.Time) {
	w.status, w.exitedAt = &status, at
	close(w.exited)
}

// drain reads the terminal into the journal and the archive until a server comes, which also sets a deadline on master.
func (w *ward) drain(master *os.File, serverCame <-chan struct{}, archive *standIn) {
	j, err := journal.Map(w.journal)
	if err != nil {
		return // The program waits for the next server, and loses nothing.
	}
	defer j.Unmap()
	j.Recover()
	for catchUp := archive.follow(w.id, master, j); ; {
		catchUp()
		n, err := master.Read(j.Room())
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
