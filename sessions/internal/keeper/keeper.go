package keeper

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/sys/heap"
	"github.com/panemux/panemux/internal/sys/privatedir"
	"github.com/panemux/panemux/internal/sys/threads"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/sessions/internal/procs"
)

const (
	// The server that starts a keeper puts the listening socket at listenerFD, and its path in socketVariable.
	listenerFD     = 3
	socketVariable = "PANEMUX_KEEPER_SOCKET"

	// mendInterval is how often the keeper looks whether its socket is still there.
	mendInterval = time.Second

	// spareDescriptors are kept free of orphans' handles, for the keeper's own and for those in the next message.
	spareDescriptors = 32

	// The keeper only copies bytes, and each processor would cost it a thread.
	maxProcessors = 4
	spareThreads  = 6
)

// keeper's fields belong to the goroutine in Run; other goroutines pass it work through tasks.
type keeper struct {
	tasks   chan func()
	server  *net.UnixConn // nil while no server is connected
	wards   map[string]*ward
	orphans map[*procs.Orphan]bool // the watches on adopted programs that still hold a descriptor

	readers     sync.WaitGroup // of PTYs, while no server is connected
	stopReaders func()

	socket string
	limits archive.Limits
}

// Run is the keeper process. It returns when there is no server and nothing left to keep.
func Run() error {
	file := os.NewFile(listenerFD, "listener")
	inherited, err := net.FileListener(file)
	if err != nil {
		return fmt.Errorf("the keeper is started by `panemux serve`, not by hand: %w", err)
	}
	file.Close()
	socket := os.Getenv(socketVariable)
	listener := unixsock.NewLasting(inherited.(*net.UnixListener), socket)
	defer listener.Close()
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxProcessors))
	threads.Reserve(spareThreads)

	children, terminations := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	signal.Notify(terminations, syscall.SIGTERM)
	// Caught rather than ignored, because programs would inherit "ignored".
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT,
		syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	k := &keeper{tasks: make(chan func()), wards: map[string]*ward{}, orphans: map[*procs.Orphan]bool{}, stopReaders: func() {}, socket: socket}
	go k.accept(listener)
	mends := time.Tick(mendInterval)
	var trimmer heap.Trimmer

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
		case <-mends:
			trimmer.Tick()
			// A server of version 1 names no socket. After a failure there is the next tick.
			if socket != "" && unixsock.Missing(socket) && privatedir.Make(filepath.Dir(socket)) == nil {
				_ = listener.Mend()
			}
		}
		if k.server == nil && (len(k.wards) == 0 || terminated && !k.anyRunning()) {
			k.stopReading()
			return nil
		}
	}
}

// accept serves one server at a time. The state directory's lock keeps it at that, and the
// wait lets a dead server's last messages take effect before its successor is greeted.
func (k *keeper) accept(listener net.Listener) {
	for {
		accepted, err := listener.Accept()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, most likely.
			continue
		}
		conn := accepted.(*net.UnixConn)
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

func (k *keeper) stopReading() {
	for _, w := range k.wards {
		_ = w.master.file().SetReadDeadline(time.Now())
	}
	k.stopReaders()
	k.stopReaders = func() {}
}

// greet hands the PTYs and the archive to a new server.
func (k *keeper) greet(conn *net.UnixConn) {
	k.stopReading()
	k.server = conn
	for _, w := range k.wards {
		k.tell(message{Kind: kindHeld, ID: w.id, PID: w.pid, Status: w.status, ExitedAt: w.exitedAt, files: []*os.File{w.master.file(), w.journal}})
		w.master.park()
	}
	k.tell(message{Kind: kindReady, Version: protocolVersion, PID: os.Getpid(), Archive: k.limits})
}

// takeOver reads the PTYs in place of a server that has gone, so that programs never block.
func (k *keeper) takeOver() {
	k.server.Close()
	k.server = nil
	if len(k.wards) == 0 {
		return
	}
	serverCame, standIn := make(chan struct{}), newStandIn(k.socket, k.limits)
	k.stopReaders = func() {
		close(serverCame)
		k.readers.Wait()
		standIn.close()
	}
	for _, w := range k.wards {
		master := w.master.file()
		_ = master.SetReadDeadline(time.Time{})
		k.readers.Go(func() { w.drain(master, serverCame, standIn) })
	}
}

// tell drops errors: accept sees the same broken connection, and the next server is told everything.
func (k *keeper) tell(m message) {
	if k.server != nil {
		_ = send(k.server, m)
	}
}

func (k *keeper) handle(m message) {
	defer k.makeRoom()
	switch {
	case m.Kind == kindLimits:
		k.limits = m.Archive
	case m.Kind == kindStart:
		k.start(m)
	case m.Kind == kindAdopt && len(m.files) == 2 && k.wards[m.ID] == nil:
		k.adopt(m)
	case m.Kind == kindForget && k.wards[m.ID] != nil:
		w := k.wards[m.ID]
		w.master.close()
		w.journal.Close()
		delete(k.wards, m.ID)
	default:
		closeAll(m.files)
	}
}

func (k *keeper) start(m message) {
	pid, err := 0, error(syscall.EMFILE)
	stdin := 2 // the slave
	if m.Command.Stdin {
		stdin++
	}
	if len(m.files) == stdin+1 {
		pid, err = m.Command.start(m.files[2], m.files[stdin])
	}
	if err != nil {
		closeAll(m.files)
		k.tell(message{Kind: kindStarted, ID: m.ID, Error: err.Error()})
		return
	}
	closeAll(m.files[2:])
	k.wards[m.ID] = newWard(m, pid)
	k.tell(message{Kind: kindStarted, ID: m.ID, PID: pid})
}

func (k *keeper) adopt(m message) {
	w := newWard(m, m.PID)
	k.wards[w.id] = w
	if m.Status != nil {
		w.exit(*m.Status, m.ExitedAt)
		return
	}
	orphan := procs.WatchOrphan(w.pid)
	k.orphans[orphan] = true
	go func() {
		status := orphan.Await()
		k.tasks <- func() {
			delete(k.orphans, orphan)
			k.exited(w, status)
		}
	}()
}

// makeRoom gives up orphans' handles when descriptors run short: better to lose a status than a session.
func (k *keeper) makeRoom() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	for orphan := range k.orphans {
		if uint64(2*len(k.wards)+len(k.orphans)+spareDescriptors) <= limit.Cur {
			return
		}
		orphan.Release()
		delete(k.orphans, orphan)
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
	if w.status != nil { // An orphan's number has gone to a child of ours.
		return
	}
	w.exit(status, time.Now())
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
