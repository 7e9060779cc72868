// Package client runs a verb from the command line, and reconnects one that can go on after losing its server.
package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	stages "github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/console/probe"
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/mux"
)

// retryLadder is the wait before each try to reconnect. The last is repeated.
var retryLadder = []time.Duration{
	200 * time.Millisecond, 400 * time.Millisecond, 800 * time.Millisecond, 1500 * time.Millisecond,
	3 * time.Second, 6 * time.Second, 10 * time.Second,
}

// doubtTime is how long the top row says that keys may be lost, however soon the server is back.
const doubtTime = 3 * time.Second

const doubtText = "your last keys may not have arrived"

// dialGrace is how long a cancelled dial has to clean up before the process exits.
const dialGrace = 2 * time.Second

var errGaveUp = errors.New("gave up reconnecting; the session may still be running")

// A Dialer connects to the server.
type Dialer func(context.Context) (*mux.Client, error)

// A client is one run of a verb, over as many connections as it takes.
type client struct {
	dial    Dialer
	request mux.Request
	console *console
	offer   offer

	watchdog *watchdog

	resume   []string // the arguments that go on; nil if there are none
	offset   *int64   // where the output that has been shown ends
	position string
	held     []mux.Frame // output that the server has not yet given an offset for
	heldSize int
	tries    int    // since the server was last heard from
	missed   bool   // an exact viewer has been told of a gap
	covered  bool   // the screen has our banner on it
	tally    *tally // of the latest connection
	doubted  bool   // keys may have been lost since it was last attached
}

// Run runs a verb on this process's standard streams, and returns its exit status.
func Run(ctx context.Context, dial Dialer, request mux.Request) (status int, err error) {
	c := &client{dial: dial, request: request, console: openConsole(os.Stdin, os.Stdout, os.Stderr)}
	defer c.console.close()
	c.offer = c.prepareOffer()
	ctx, c.watchdog = newWatchdog(ctx, verbs.Limit(request.Args))
	defer c.watchdog.close()
	if status, err = c.run(ctx); err == nil {
		c.recallDoubt()
		return status, nil
	}
	c.abandon()
	c.recallDoubt()
	if err = cmp.Or(context.Cause(ctx), err); errors.Is(err, errNoAnswer) {
		c.console.warn(err.Error())
		return verbs.StatusTimeout, nil
	}
	return 0, err
}

func (c *client) run(ctx context.Context) (status int, err error) {
	for {
		exit, err := c.connect(ctx)
		if err == nil && !c.shouldRetry(exit) {
			if c.missed && slices.Contains(c.resume, "--piped") {
				exit.Status = verbs.StatusFailure // The server knows only of gaps since the last connection.
			}
			return exit.Status, c.flush()
		}
		if err != nil && (c.resume == nil || errors.Is(err, mux.ErrRefused) || errors.Is(err, errOutput) || errors.Is(err, errGaveUp) || ctx.Err() != nil) {
			return 0, err
		}
		if err := c.pause(ctx, reasonOf(exit)); err != nil {
			return 0, err
		}
	}
}

func reasonOf(exit mux.Exit) string {
	if exit.Code == verbs.CodeOffline {
		return "the host is away"
	}
	return cmp.Or(exit.Reason, "connection lost")
}

func (c *client) shouldRetry(exit mux.Exit) bool {
	return exit.Code == verbs.CodeNotReady || c.resume != nil && exit.Code != 0 && exit.Code < verbs.CodeFinal
}

// nextRequest is the user's own, until there is something to resume.
func (c *client) nextRequest() mux.Request {
	request := c.request
	request.Cols, request.Rows = c.console.size()
	if request.Receipts = true; c.resume == nil {
		return request
	}
	request.Args = slices.Clone(c.resume)
	if c.offset != nil {
		request.Args = append(request.Args, "--since="+strconv.FormatInt(*c.offset, 10), "--position="+c.position)
	}
	if left := c.watchdog.left(); left > 0 {
		request.Args = append(request.Args, "--timeout="+left.String())
	}
	if c.covered {
		request.Args = append(request.Args, "--repaint")
	}
	return request
}

// pause says why the link is down, and waits for the next rung of the ladder.
func (c *client) pause(ctx context.Context, reason string) error {
	c.held, c.heldSize = nil, 0 // The next connection sends it again.
	wait, newDoubt := retryLadder[min(c.tries, len(retryLadder)-1)], c.tally.inDoubt()
	if c.doubted = c.doubted || newDoubt; c.doubted {
		reason = doubtText + ": " + reason
	}
	switch {
	case c.console.isRaw() && !slices.Contains(c.resume, "--exact"):
		if c.covered = true; newDoubt {
			wait = max(wait, doubtTime)
		}
		_, _ = c.console.stdout.Write(hotkey.Banner("panemux: " + reason + "; reconnecting. Ctrl-C gives up."))
	case c.tries == 0:
		c.console.warn(reason + "; reconnecting")
	}
	rung := make(chan struct{})
	defer time.AfterFunc(wait, func() { close(rung) }).Stop()
	c.tries++
	return c.waitOffline(ctx, rung)
}

// reach dials, which on a dead network takes long enough for someone to give up.
func (c *client) reach(ctx context.Context) (*mux.Client, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var link *mux.Client
	var failure error
	dialled := make(chan struct{})
	go func() {
		defer close(dialled)
		link, failure = c.dial(ctx)
	}()
	err := c.waitOffline(ctx, dialled)
	if err == nil {
		return link, failure
	}
	cancel()
	select {
	case <-dialled:
		if failure == nil {
			link.Close()
		}
	case <-time.After(dialGrace):
	}
	return nil, err
}

// waitOffline keeps what is typed until done is closed, and fails at the key that gives up.
func (c *client) waitOffline(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case keys, open := <-c.console.keysWhileOffline():
			if hotkey.Key('c').In(keys) || hotkey.Key('\\').In(keys) {
				return errGaveUp
			}
			if stages.Covered(c.position) {
				keys = nil
			}
			c.console.unread(keys, open)
		}
	}
}

// recallDoubt is for a run that ends with its banner in sight, or just gone.
func (c *client) recallDoubt() {
	if c.doubted && c.covered {
		c.console.warn(doubtText)
	}
}

// abandon cleans up a terminal whose server is not there to do it.
func (c *client) abandon() {
	if c.resume != nil && c.console.isRaw() {
		_, _ = c.console.stdout.Write(append(stages.Goodbye(c.position), probe.Unwatch...))
	}
}
