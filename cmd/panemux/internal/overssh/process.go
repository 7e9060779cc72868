package overssh

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// exitTime is how long ssh has to leave when asked, and then whatever it started has to let go of its standard error.
	exitTime = time.Second

	maxTranscript = 8 << 10
)

// A process is a running ssh, as a connection to its command.
type process struct {
	*bufio.Reader
	io.Writer
	output *os.File
	cmd    *exec.Cmd
	stop   context.CancelFunc
	exited chan struct{}
}

// start runs ssh. Without a terminal, nothing can prompt: not even the ssh of a jump host, which gets none of our options.
func start(args []string, stderr io.Writer, withoutTerminal bool) (_ *process, err error) {
	output, theirs, err := os.Pipe() // Unlike StdoutPipe's, it can be read to its end after the exit.
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "ssh", args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, stderr, exitTime
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: withoutTerminal}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // At a password prompt, it has echo to turn back on.
	p := &process{Reader: bufio.NewReader(output), output: output, cmd: cmd, stop: stop, exited: make(chan struct{})}
	if p.Writer, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		output.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		close(p.exited)
	}()
	return p, nil
}

// Close ends ssh, and waits for it. Left alone on a dead link, it would stay until TCP gave up.
func (p *process) Close() error {
	p.stop()
	<-p.exited
	return p.output.Close()
}

// status is for an ssh whose output has ended, and which is about to exit.
func (p *process) status() int {
	select {
	case <-p.exited:
	case <-time.After(exitTime):
	}
	p.Close()
	return p.cmd.ProcessState.ExitCode()
}

// A transcript keeps the end of ssh's standard error.
type transcript struct {
	mu   sync.Mutex
	echo io.Writer // gets a copy, unless it is nil
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.echo != nil {
		_, _ = t.echo.Write(p) // That nobody reads is no reason to drop the link.
	}
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-maxTranscript):]
	return len(p), nil
}

func (t *transcript) stopEcho() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.echo = nil
}

// lastLine returns the last line that pattern matches, or "".
func (t *transcript) lastLine(pattern *regexp.Regexp) (found string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range strings.Lines(string(t.text)) {
		if pattern.MatchString(line) {
			found = strings.TrimSpace(line)
		}
	}
	return found
}
