// Package overssh reaches a server through the system's ssh, and so with the user's own configuration, keys and jump hosts.
package overssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/sys/relay"
	"github.com/panemux/panemux/mux"
)

// reconnectTimeout ends a try on a network that swallows packets. It leaves time to touch a security key.
const reconnectTimeout = 20 * time.Second

var (
	// always undoes what a configuration may say for logins to the host, much as scp does.
	// Our ssh is no master, since it is ended with the verb, and other logins would end with it.
	always = []string{"-T", "-x", "-oClearAllForwardings=yes", "-oPermitLocalCommand=no", "-oRemoteCommand=none", "-oControlMaster=no"}

	// unattended is for reconnecting. We are reading the terminal by then, so a password would be typed into
	// the session. A shared connection has been lost with ours, and may be minutes from finding that out.
	unattended = []string{"-oBatchMode=yes", "-oControlPath=none"}

	// refusal matches what ssh, which is never translated, or our SSH door says when trying again would not help.
	refusal = regexp.MustCompile(`Permission denied \(|Host key verification failed|Too many authentication failures|panemux: permission denied`)
)

// A Dialer connects to one server, again and again.
type Dialer struct {
	address   address
	connected bool // at least once
}

// NewDialer takes a URL such as ssh://user@host:2222.
func NewDialer(link string) (*Dialer, error) {
	address, err := parseAddress(link)
	return &Dialer{address: address}, err
}

// Dial runs ssh. The first time, ssh may ask and tell the user whatever it likes. After that it is
// silent, and an error wraps mux.ErrRefused if it needs a person.
func (d *Dialer) Dial(ctx context.Context) (*mux.Client, error) {
	options, complaints := always, &transcript{echo: os.Stderr}
	if d.connected {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, reconnectTimeout)
		defer cancel()
		options, complaints = slices.Concat(always, unattended), new(transcript)
	}
	ssh, err := start(slices.Concat(options, d.address.args(), []string{relay.Command}), complaints, d.connected)
	if err != nil {
		return nil, fmt.Errorf("cannot run ssh: %w", err)
	}
	defer context.AfterFunc(ctx, func() { ssh.Close() })()
	if err := relay.AwaitGreeting(ssh.Reader); err != nil {
		return nil, d.explain(err, ssh, complaints)
	}
	complaints.stopEcho() // "Connection closed" would land in the middle of the session's screen.
	d.connected = true
	return mux.NewClient(ssh)
}

// The statuses of ssh's own failure, and of a shell that cannot find a command.
const (
	statusSSH      = 255
	statusNotFound = 127
)

func (d *Dialer) explain(err error, ssh *process, complaints *transcript) error {
	if errors.Is(err, relay.ErrNoGreeting) {
		ssh.Close()
		return fmt.Errorf("%s: %w", d.address.host, err)
	}
	switch status, said := ssh.status(), complaints.lastLine(refusal); {
	case d.connected && said != "":
		return fmt.Errorf("%w when ssh could not ask you anything (%.200q); run the command again, as the session may still be running", mux.ErrRefused, said)
	case status == statusSSH:
		return fmt.Errorf("ssh to %s failed", d.address.host)
	case status == statusNotFound:
		return fmt.Errorf("panemux is not on the PATH of commands on %s; put it there, or give the port of its own SSH door", d.address.host)
	default:
		return fmt.Errorf("%q failed on %s, with status %d", relay.Command, d.address.host, status)
	}
}
