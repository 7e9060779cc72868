// Package console is what a person at a text terminal gets around sessions: the prefix key,
// splits, the switcher, copy mode, and output at the pace of their link.
package console

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

// A Link is the way to a caller, as a door provides it. The door ends reads of Stdin once the call has returned.
type Link struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Peeked         []byte    // the start of Stdin, if the caller has shown that without giving it up
	Terminal       *Terminal // nil if the caller has none
	Term           string    // its TERM, if that is known
	Layouts        bool      // the caller would have a session shown with those that it is split with
	Receipts       bool      // the caller would be told how much of its input has reached a session

	// Acknowledge, if set, returns once the peer has taken all that was written before it
	// was called. It is never called twice at once.
	Acknowledge func(context.Context) error
	// Deliver, if set, writes data to Stdout and then events, in one piece.
	Deliver func(data []byte, events ...any) error
	// Colors, if set, brings the colours of the caller's terminal as they change.
	Colors <-chan sessions.Colors
	// Looking, if set, brings word that the caller's user is looking at the terminal, or has turned away.
	Looking <-chan bool
}

// A Peer is the far end of a link, for the time of one call.
type Peer struct {
	Link
	// Out and ErrOut take lines that end in LF, whether or not the caller has a terminal.
	Out, ErrOut io.Writer
	input       *input
}

// NewPeer returns a peer, which the caller must close.
func NewPeer(link Link) *Peer {
	p := &Peer{Link: link, Out: link.Stdout, ErrOut: link.Stderr, input: newInput(link.Stdin)}
	if link.Terminal != nil {
		p.Out, p.ErrOut = crlfWriter{link.Stdout}, crlfWriter{link.Stderr}
	}
	return p
}

// Close stops taking input.
func (p *Peer) Close() { p.input.close() }

// Input returns standard input as a stream whose reads end with ctx. Nothing is taken until it is read.
func (p *Peer) Input(ctx context.Context) io.Reader { return &inputReader{ctx: ctx, input: p.input} }

// Printf writes to Out.
func (p *Peer) Printf(format string, args ...any) error {
	_, err := fmt.Fprintf(p.Out, format, args...)
	return err
}

// Warnf writes one sentence to standard error. A caller that has gone cannot be told.
func (p *Peer) Warnf(format string, args ...any) {
	fmt.Fprintf(p.ErrOut, "panemux: %s\n", quote.Printable(fmt.Sprintf(format, args...)))
}

// WarnGap says which output was lost.
func (p *Peer) WarnGap(gap sessions.Gap) {
	p.Warnf("gap: the output from offset %d to %d is gone", gap.From, gap.To)
}

// Send writes bytes as they are, and events where the door has a place for them.
func (p *Peer) Send(data []byte, events ...any) error {
	if p.Deliver != nil {
		return p.Deliver(data, events...)
	}
	if len(data) == 0 {
		return nil
	}
	_, err := p.Stdout.Write(data)
	return err
}

// A crlfWriter ends lines as a terminal in raw mode needs them.
type crlfWriter struct{ w io.Writer }

func (c crlfWriter) Write(p []byte) (int, error) {
	if _, err := c.w.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))); err != nil {
		return 0, err
	}
	return len(p), nil
}
