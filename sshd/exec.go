package sshd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/sys/pidfd"
	"github.com/panemux/panemux/internal/sys/pty"
	"github.com/panemux/panemux/internal/sys/spawn"
	"github.com/panemux/panemux/keys"
)

// maxTerminalTail is more than a pty can hold. It ends the last read of a
// command's output if a process left in the background keeps writing.
const maxTerminalTail = 256 << 10

// execute runs line in the account's shell as OpenSSH does, outside any session.
// An empty line is a login shell.
func (ch *channel) execute(ctx context.Context, line string) (exit, error) {
	if err := ch.service.Authorize(ch.caller, keys.Exec, ""); err != nil {
		return exit{}, err
	}
	ch.service.Record(ch.caller, "exec", "", programName(line))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := launch.Request{Line: line, Env: ch.environment()}
	if ch.agent != "" {
		request.Env = append(request.Env, "SSH_AUTH_SOCK="+ch.agent)
	}
	if ch.terminal != nil {
		return ch.executeOnTerminal(ctx, request)
	}
	return ch.executeOnPipes(ctx, request)
}

// executeOnPipes ends when the command has exited and its outputs are closed.
// If the client leaves first, the command finds its pipes closed and may run on.
func (ch *channel) executeOnPipes(ctx context.Context, request launch.Request) (exit, error) {
	cmd, err := ch.command(request)
	if err != nil {
		return exit{}, err
	}
	var ours, theirs [3]*os.File // standard input, output and error
	for fd := range ours {
		if ours[fd], theirs[fd], err = os.Pipe(); err != nil {
			return exit{}, fmt.Errorf("cannot start the command: %w", err)
		}
		if fd == syscall.Stdin {
			ours[fd], theirs[fd] = theirs[fd], ours[fd]
		}
		defer theirs[fd].Close()
		context.AfterFunc(ctx, func() { ours[fd].Close() })
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	exited, err := ch.start(ctx, cmd)
	if err != nil {
		return exit{}, err
	}
	for _, file := range theirs {
		file.Close()
	}

	ch.tasks.start(func() { copyAndClose(ours[0], ch.stream, ours[0]) })
	stderrCopied := ch.tasks.start(func() { copyAndClose(&ch.stream.stderr, ours[2], ours[2]) })
	copyAndClose(ch.stream, ours[1], ours[1])
	<-stderrCopied
	if ctx.Err() != nil {
		return exit{}, context.Cause(ctx) // the output was cut short, whatever the command's status
	}
	ch.stream.closeOutput()
	return await(ctx, cmd, exited)
}

// copyAndClose closes pipe however the copy ends, so that the command
// sees the end of its input, or gets SIGPIPE for output that nobody takes.
func copyAndClose(dst io.Writer, src io.Reader, pipe io.Closer) {
	_, _ = io.Copy(dst, src)
	pipe.Close()
}

// executeOnTerminal ends when the command has exited and what it wrote is delivered,
// whoever else still holds the terminal. If the client leaves first, the terminal hangs up.
func (ch *channel) executeOnTerminal(ctx context.Context, request launch.Request) (exit, error) {
	size := ch.terminal.Size()
	master, slave, err := pty.Open(size.Cols, size.Rows)
	if err != nil {
		return exit{}, fmt.Errorf("cannot open a terminal: %w", err)
	}
	defer slave.Close() // held until then, so that reading never fails for want of a writer
	context.AfterFunc(ctx, func() { master.Close() })
	if err := applyModes(slave, ch.terminal.modes); err != nil {
		return exit{}, fmt.Errorf("cannot set the terminal's modes: %w", err)
	}
	resize := func(window pty.Window) { _ = pty.SetWindow(master, window) } // fails only once it is closed
	resize(<-ch.terminal.windows)
	request.Term = ch.terminal.name
	request.Env = append(request.Env, "SSH_TTY="+slave.Name())
	cmd, err := ch.command(request)
	if err != nil {
		return exit{}, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr.Setctty = true
	exited, err := ch.start(ctx, cmd)
	if err != nil {
		return exit{}, err
	}

	follow(ctx, &ch.tasks, ch.terminal.windows, resize)
	ch.tasks.start(func() { _, _ = io.Copy(master, ch.stream) }) // a terminal's input has no end to pass on
	ch.tasks.start(func() {
		if _, err := await(ctx, cmd, exited); err == nil {
			_ = master.SetReadDeadline(time.Now())
		}
	})
	if _, err := io.Copy(ch.stream, master); errors.Is(err, os.ErrDeadlineExceeded) {
		_, _ = ch.stream.Write(readTail(master))
	} else {
		master.Close() // nobody takes the output
	}
	if ctx.Err() != nil {
		return exit{}, context.Cause(ctx)
	}
	return await(ctx, cmd, exited)
}

// readTail returns what is left in a pty. No timer is needed: the kernel
// passes on all that was written before it lets a read come back empty.
func readTail(master *os.File) (tail []byte) {
	_ = pty.Control(master, func(fd int) error {
		var buffer [4 << 10]byte
		for len(tail) < maxTerminalTail {
			n, err := syscall.Read(fd, buffer[:])
			if n <= 0 {
				return err
			}
			tail = append(tail, buffer[:n]...)
		}
		return nil
	})
	return tail
}

func (ch *channel) command(request launch.Request) (*exec.Cmd, error) {
	command, err := ch.service.Launcher.Command(request)
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{
		Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}, nil
}

// start starts cmd and passes the client's signals to its process group until ctx ends.
func (ch *channel) start(ctx context.Context, cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	if err := spawn.Cleanly(cmd.Start); err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	group := -cmd.Process.Pid
	follow(ctx, &ch.tasks, ch.signals, func(signal syscall.Signal) { _ = syscall.Kill(group, signal) })
	reaped := make(chan struct{})
	// This goroutine belongs to the process, which may outlive the connection and the server.
	go func() {
		_ = pidfd.Wait(cmd) // the outcome is in cmd.ProcessState
		close(reaped)
	}()
	return reaped, nil
}

func await(ctx context.Context, cmd *exec.Cmd, exited <-chan struct{}) (exit, error) {
	select {
	case <-exited:
		return exitOf(cmd.ProcessState), nil
	case <-ctx.Done():
		return exit{}, context.Cause(ctx)
	}
}
