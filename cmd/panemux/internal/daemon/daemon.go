// Package daemon starts the server in the background, and tells its starter when it is ready.
//
// The starter takes the state directory's lock and hands it down, so no other server can come in between.
// Until it is ready, the server writes to the starter's own output, where any complaint is seen.
package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/spawn"
)

// The descriptors that the server inherits.
const (
	readyFD = 3 + iota
	lockFD
)

// Start runs this program with args, and returns once it has called Ready, with the warnings that it gave there.
// A nil stdout discards the banner.
func Start(ctx context.Context, args []string, lock *os.File, stdout io.Writer) (warnings []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ready, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ready.Close()
	cmd := spawn.Orphan(append([]string{self}, args...))
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdout, os.Stderr, []*os.File{theirs, lock}
	err = spawn.Cleanly(cmd.Run)
	theirs.Close()
	if err != nil {
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	defer context.AfterFunc(ctx, func() { ready.Close() })()
	if json.NewDecoder(ready).Decode(&warnings) != nil {
		return nil, cmp.Or(context.Cause(ctx), errors.New("the server did not start"))
	}
	return warnings, nil
}

// Lock returns the lock that Start handed down. The server calls it before it runs any program.
func Lock() *os.File {
	syscall.CloseOnExec(readyFD)
	syscall.CloseOnExec(lockFD)
	return os.NewFile(lockFD, "the state directory")
}

// Ready lets go of the starter's output and directory, and makes Start return. A crash is then reported to log.
func Ready(log *Log, warnings []string) error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	if err := errors.Join(unix.Dup2(int(null.Fd()), syscall.Stdout), log.takeStderr(), os.Chdir("/")); err != nil {
		return fmt.Errorf("cannot go into the background: %w", err)
	}
	starter := os.NewFile(readyFD, "the starter")
	_ = json.NewEncoder(starter).Encode(warnings) // It may have been interrupted.
	return starter.Close()
}
