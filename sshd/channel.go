package sshd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	gossh "golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/relay"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
	"github.com/panemux/panemux/sshd/internal/sftp"
)

var (
	errChannelClosed = errors.New("the client closed the channel")
	errUnsupported   = errors.New("not supported")
)

// A channel is what SSH calls a session channel: it runs one verb, command or SFTP server.
// In panemux a session is something else, which a verb may attach the channel to.
type channel struct {
	*conn
	stream *stream
	// caller is the connection's, unless the channel runs a forced command.
	caller service.Caller

	// The client sets these up first. They are fixed once the program has started.
	terminal *terminal // nil without a pty
	env      []string
	agent    string // the path of the forwarded agent's socket
	started  bool

	// signals wait here for a plain command, since the request loop never does.
	signals chan syscall.Signal
}

// A program is what a channel runs. An error means that it could not run, or was cut short.
type program func(ctx context.Context) (exit, error)

func (c *conn) serveSession(offer gossh.NewChannel) error {
	raw, requests, err := offer.Accept()
	if err != nil {
		return err
	}
	ch := &channel{
		conn:    c,
		stream:  newStream(raw),
		caller:  c.caller,
		signals: make(chan syscall.Signal, maxPendingSignals),
	}
	ctx, cancel := context.WithCancelCause(c.ctx)
	// Requests must be drained even after a panic, or they would block the whole connection.
	defer gossh.DiscardRequests(requests)
	defer cancel(errChannelClosed)
	for request := range requests {
		run, err := ch.handle(request)
		_ = request.Reply(err == nil, nil) // if the client is gone, the loop ends
		if run != nil {
			ch.started = true
			c.tasks.start(func() { ch.finish(run(ctx)) })
		}
	}
	return nil
}

// handle carries out a request. For one that starts a program, it returns the program.
func (ch *channel) handle(request *gossh.Request) (program, error) {
	switch request.Type {
	case "window-change":
		return nil, ch.changeWindow(request.Payload)
	case "signal":
		return nil, ch.queueSignal(request.Payload)
	case "eow@openssh.com":
		ch.stream.unwanted.Store(true)
		return nil, nil
	}
	if ch.started {
		return nil, errUnsupported
	}
	switch request.Type {
	case "pty-req":
		return nil, ch.requestTerminal(request.Payload)
	case "env":
		return nil, ch.setEnv(request.Payload)
	case "auth-agent-req@openssh.com":
		return nil, ch.requestAgent()
	case "shell":
		return ch.choose(request.Type, "")
	case "exec", "subsystem":
		var args struct{ Text string }
		if err := gossh.Unmarshal(request.Payload, &args); err != nil {
			return nil, err
		}
		return ch.choose(request.Type, args.Text)
	}
	return nil, errUnsupported
}

// choose returns the program for a shell, exec or subsystem request.
func (ch *channel) choose(kind, text string) (program, error) {
	if forced, ok := ch.caller.ForcedCommand(); ok {
		if text == relay.Command && forced != text {
			return refuseRelay, nil
		}
		ch.caller.Identity = ch.caller.InForcedCommand()
		if text != "" {
			ch.env = append(ch.env, "SSH_ORIGINAL_COMMAND="+text)
		}
		if isFilesCommand(forced) {
			return ch.forcedFiles(kind, forced), nil
		}
		return ch.commandLine(cmp.Or(forced, "true")), nil // an empty line would be a login shell
	}
	switch {
	case kind == "subsystem" && text == "sftp":
		return ch.serveFiles(sftp.Options{}), nil
	case kind == "subsystem":
		return ch.sessionAsSubsystem(text)
	case text == "" && ch.terminal != nil:
		return ch.verb(nil), nil
	}
	return ch.commandLine(text), nil
}

// sessionAsSubsystem fails the request for a name that is no session's, which is how a client
// learns that a server lacks a subsystem. Any other trouble is for attach to explain.
func (ch *channel) sessionAsSubsystem(name string) (program, error) {
	if _, err := ch.service.Describe(ch.caller, name); name == "" || errors.Is(err, sessions.ErrNotFound) {
		return nil, errUnsupported
	}
	return ch.verb([]string{"attach", "--", name}), nil
}

func (ch *channel) commandLine(line string) program {
	if line == relay.Command {
		return ch.serveRelay
	}
	return func(ctx context.Context) (exit, error) {
		args, err := verbArgs(line)
		switch {
		case namesProgram(line) && ch.service.May(ch.caller, keys.Exec, ""):
		case err != nil:
			return exit{}, err
		case args != nil:
			return ch.verb(args)(ctx)
		}
		return ch.execute(ctx, line)
	}
}

func (ch *channel) setEnv(payload []byte) error {
	var variable struct{ Name, Value string }
	if err := gossh.Unmarshal(payload, &variable); err != nil {
		return err
	}
	if !launch.AcceptedFromClient(variable.Name) || strings.Contains(variable.Value, "\x00") {
		return errUnsupported
	}
	if len(ch.env) >= maxEnv || len(variable.Name)+len(variable.Value) > maxEnvSize {
		return fmt.Errorf("a channel may set %d variables of %d bytes", maxEnv, maxEnvSize)
	}
	ch.env = append(ch.env, variable.Name+"="+variable.Value)
	return nil
}

func (ch *channel) requestAgent() (err error) {
	if err := ch.service.Authorize(ch.caller, keys.Agent, ""); err != nil {
		return err
	}
	if ch.agent, err = ch.agentSocket(); err != nil {
		ch.service.Log.Warn("cannot forward an SSH agent", "error", err)
	}
	return err
}

// environment returns the variables that OpenSSH gives a login, beyond the account's own and the agent's.
func (ch *channel) environment() []string {
	from, to := ch.from, ch.to
	return append(slices.Clone(ch.env),
		fmt.Sprintf("SSH_CLIENT=%s %d %d", from.Addr(), from.Port(), to.Port()),
		fmt.Sprintf("SSH_CONNECTION=%s %d %s %d", from.Addr(), from.Port(), to.Addr(), to.Port()))
}
