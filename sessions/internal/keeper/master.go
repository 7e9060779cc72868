package keeper

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/pty"
)

// A master is the keeper's copy of a PTY. While the server reads that, it is parked as a bare descriptor:
// Go's poller watches an os.File for as long as it is open, and each byte of output would wake the keeper.
type master struct {
	open   *os.File // nil while it is parked
	parked int
}

// file is valid until park or close.
func (m *master) file() *os.File {
	if m.open == nil {
		m.open = os.NewFile(uintptr(m.parked), "held")
	}
	return m.open
}

func (m *master) park() {
	file := m.file()
	err := pty.Control(file, func(fd int) (err error) {
		m.parked, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		return err
	})
	if err == nil { // With no descriptor to spare, it is only slower.
		file.Close()
		m.open = nil
	}
}

func (m *master) close() { m.file().Close() }
