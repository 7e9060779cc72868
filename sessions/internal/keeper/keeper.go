package keeper

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/panemux/panemux/sessions/internal/journal"
	"github.com/panemux/panemux/sessions/internal/procs"
)

// listenerFD is where the server that starts a keeper puts the listening socket.
const listenerFD = 3

// A ward is a program in the keeper's care.
type ward struct {
	id              string
	pid             int
	status          *int
	exitedAt        time.Time
	master, journal *os.File
}

// keeper's fields belong to the goroutine in Run; other goroutines pass it work through tasks.
type keeper struct {
	tasks   chan func()
	server  *net.UnixConn // nil while no server is connected
	wards   map[string]*ward
	readers sync.WaitGroup // of PTYs, while no server is connected
}

// Run is the keeper process. It returns when there is no server and nothing left to keep.
func Run() error {
	file := os.NewFile(listenerFD, "listener")
	listener, err := net.FileListener(file)
	if err != nil {
		return fmt.Errorf("the keeper is started by `panemux serve`, not by hand: %w", err)
	}
	file.Close()
	defer listener.Close()

	children, terminations := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	signal.Notify(terminations, syscall.SIGTERM)
	// Caught rather than ignored, because programs would inherit "ignored".
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT,
		syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	k := &keeper{tasks: make(chan func()), wards: map[string]*ward{}}
	go k.accept(listener.(*net.UnixListener))

	// SIGTERM must not end sessions, as `pkill panemux` would. It only means that exit
	// statuses are not worth delaying a system's shutdown for.
	terminated := false
	for {
		select {
		case task := <-k.tasks:
			task()
		case <-children:
			k.reap()
		case <-terminations:
			terminated = true
		}
		if k.server == nil && (len(k.wards) == 0 || terminated && !k.anyRunning()) {
			return nil
		}
	}
}

// accept serves one server at a time. The state directory's lock keeps it at that, and the
// wait lets a dead server's last messages take effect before its successor is greeted.
func (k *keeper) accept(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, most likely.
			continue
		}
		k.tasks <- func() { k.greet(conn) }
		for {
			m, err := receive(conn)
			if err != nil {
				break
			}
			k.tasks <- func() { k.handle(m) }
		}
		k.tasks <- k.takeOver
	}
}

// greet stops reading the PTYs and hands them to a new server.
func (k *keeper) greet(conn *net.UnixConn) {
	for _, w := range k.wards {
		_ = w.master.SetReadDeadline(time.Now())
	}
	k.readers.Wait()

	k.server = conn
	for _, w := range k.wards {
		k.tell(message{Kind: kindHeld, ID: w.id, PID: w.pid, Status: w.status, ExitedAt: w.exitedAt, files: []*os.File{w.master, w.journal}})
	}
	k.tell(message{Kind: kindReady, Version: protocolVersion, PID: os.Getpid()})
}

// takeOver reads the PTYs in place of a server that has gone, so that programs never block.
func (k *keeper) takeOver() {
	k.server.Close()
	k.server = nil
	for _, w := range k.wards {
		_ = w.master.SetReadDeadline(time.Time{})
		k.readers.Go(w.drain)
	}
}

func (w *ward) drain() {
	j, err := journal.Map(w.journal)
	if err != nil {
		return // The program waits for the next server, and loses nothing.
	}
	defer j.Unmap()
	j.Recover()
	for {
		n, err := w.master.Read(j.Room())
		if err != nil {
			return
		}
		j.Commit(n)
	}
}

// tell drops errors: accept sees the same broken connection, and the next server is told everything.
func (k *keeper) tell(m message) {
	if k.server != nil {
		_ = send(k.server, m)
	}
}

func (k *keeper) handle(m message) {
	switch {
	case m.Kind == kindStart:
		k.start(m)
	case m.Kind == kindAdopt && len(m.files) == 2 && k.wards[m.ID] == nil:
		k.adopt(m)
	case m.Kind == kindForget && k.wards[m.ID] != nil:
		w := k.wards[m.ID]
		closeAll([]*os.File{w.master, w.journal})
		delete(k.wards, m.ID)
	default:
		closeAll(m.files)
	}
}

func (k *keeper) start(m message) {
	pid, err := 0, error(syscall.EMFILE)
	if len(m.files) == 3 {
		pid, err = m.Command.start(m.files[2])
	}
	if err != nil {
		closeAll(m.files)
		k.tell(message{Kind: kindStarted, ID: m.ID, Error: err.Error()})
		return
	}
	m.files[2].Close()
	k.wards[m.ID] = &ward{id: m.ID, pid: pid, master: m.files[0], journal: m.files[1]}
	k.tell(message{Kind: kindStarted, ID: m.ID, PID: pid})
}

func (k *keeper) adopt(m message) {
	w := &ward{id: m.ID, pid: m.PID, status: m.Status, exitedAt: m.ExitedAt, master: m.files[0], journal: m.files[1]}
	k.wards[w.id] = w
	if w.status == nil {
		go func() {
			status := procs.AwaitOrphan(w.pid)
			k.tasks <- func() { k.exited(w, status) }
		}()
	}
}

// reap collects children with one system call each, where Process.Wait would hold a thread for each.
func (k *keeper) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		for _, w := range k.wards {
			if w.pid == pid && w.status == nil {
				k.exited(w, procs.Status(status))
			}
		}
	}
}

func (k *keeper) exited(w *ward, status int) {
	w.status, w.exitedAt = &status, time.Now()
	k.tell(message{Kind: kindExited, ID: w.id, Status: w.status, ExitedAt: w.exitedAt})
}

func (k *keeper) anyRunning() bool {
	for _, w := range k.wards {
		if w.status == nil {
			return true
		}
	}
	return false
}
