// Package pidfd waits for a process to exit without holding a thread, as wait(2) would.
// Threads count against ulimit -u, and Go's runtime dies when it is refused one.
package pidfd

import (
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// Await blocks until the process of handle, from Open, has exited. It fails at once for a nil handle.
func Await(handle *os.File) error {
	conn, err := handle.SyscallConn()
	if err != nil {
		return err
	}
	return conn.Read(func(fd uintptr) bool {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready > 0
	})
}

// Wait is cmd.Wait, which holds a thread only if the system gives no handle.
func Wait(cmd *exec.Cmd) error {
	if handle := Open(cmd.Process.Pid); handle != nil {
		_ = Await(handle) // cmd.Wait waits in any case
		handle.Close()
	}
	return cmd.Wait()
}
