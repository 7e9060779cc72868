package keeper

import (
	"os"
	"syscall"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/spawn"
)

// A command says how to start a program. It holds bytes, since JSON strings would mangle
// a path or a variable that is not UTF-8.
type command struct {
	Path []byte   `json:"path"`
	Args [][]byte `json:"args"`
	Env  [][]byte `json:"env"`
	Dir  []byte   `json:"dir"`
	// Stdin is only for a keeper that this very program has started: an older one would ignore it.
	Stdin bool `json:"stdin,omitempty"`
}

func newCommand(c launch.Command) *command {
	return &command{Path: []byte(c.Path), Args: convert[[]byte](c.Args), Env: convert[[]byte](c.Env), Dir: []byte(c.Dir), Stdin: c.Stdin != nil}
}

// start runs the command as the leader of a new Unix session, on the terminal slave.
func (c *command) start(slave, stdin *os.File) (pid int, err error) {
	tty := slave.Fd()
	if err := syscall.SetNonblock(int(tty), false); err != nil {
		return 0, err
	}
	err = spawn.Cleanly(func() (err error) {
		pid, err = syscall.ForkExec(string(c.Path), convert[string](c.Args), &syscall.ProcAttr{
			Dir:   string(c.Dir),
			Env:   convert[string](c.Env),
			Files: []uintptr{stdin.Fd(), tty, tty},
			Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1},
		})
		return err
	})
	return pid, err
}

func convert[To, From string | []byte](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}
