package sshd

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/verbs"
)

// maxPendingSignals bounds the signals that wait for a command to take them.
const maxPendingSignals = 8

// An exit is how a program ended: with a status, or by a signal.
type exit struct {
	status     int
	signal     syscall.Signal
	coreDumped bool
}

func exitOf(state *os.ProcessState) exit {
	status := state.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return exit{signal: status.Signal(), coreDumped: status.CoreDump()}
	}
	return exit{status: status.ExitStatus()}
}

// finish reports how the program ended, after the last of its output, and closes the channel.
// Sending fails only if the client is gone.
func (ch *channel) finish(e exit, err error) {
	if err != nil {
		stderr, newline := ch.errorOutput()
		_, _ = fmt.Fprintf(stderr, "panemux: %v%s", err, newline)
		e = exit{status: verbs.ExitFor(err).Status}
	}
	ch.report(e)
	ch.stream.closeOutput()
	ch.stream.raw.Close()
}

func (ch *channel) report(e exit) {
	if e.signal != 0 {
		_, _ = ch.stream.raw.SendRequest("exit-signal", false, gossh.Marshal(struct {
			Signal            string
			CoreDumped        bool
			Message, Language string
		}{Signal: strings.TrimPrefix(unix.SignalName(e.signal), "SIG"), CoreDumped: e.coreDumped}))
	} else {
		_, _ = ch.stream.raw.SendRequest("exit-status", false, gossh.Marshal(struct{ Status uint32 }{uint32(e.status)}))
	}
}

// errorOutput returns where messages go, and how their lines end. A terminal has
// one stream: the client would write a second one to it in an order of its own.
func (ch *channel) errorOutput() (w io.Writer, newline string) {
	if ch.terminal != nil {
		return ch.stream, "\r\n"
	}
	return &ch.stream.stderr, "\n"
}

// queueSignal leaves a signal for a plain command. As under OpenSSH, a forced command takes none.
func (ch *channel) queueSignal(payload []byte) error {
	var args struct{ Name string }
	if err := gossh.Unmarshal(payload, &args); err != nil {
		return err
	}
	signal := unix.SignalNum("SIG" + args.Name)
	if _, forced := ch.caller.ForcedCommand(); forced || signal == 0 || !ch.started {
		return errUnsupported
	}
	select {
	case ch.signals <- signal:
		return nil
	default:
		return errUnsupported
	}
}
