package console

import (
	"context"
	"maps"
	"time"

	"github.com/panemux/panemux/internal/service"
)

// Input is looked after firstCheck, and then at pauses that double up to lastCheck, until it has all arrived.
const (
	firstCheck = 50 * time.Millisecond
	lastCheck  = time.Second
)

// receipts tell a client how much of its input is safe. This process may be killed with keys that it keeps for a host
// or a slow program, and then only the client is left to say so. All but run belong to whoever is passing keys.
type receipts struct {
	taken, safe int64                   // bytes of input
	typedInto   map[service.Viewer]bool // since the last receipt
	pause       time.Duration
	check       <-chan time.Time // nil unless one is due
	unsent      chan int64       // nil for a caller who wants none
}

func newReceipts(wanted bool) (r receipts) {
	if wanted {
		r.typedInto, r.unsent = map[service.Viewer]bool{}, make(chan int64, 1)
	}
	return r
}

func (r *receipts) noteTyping(v service.Viewer) {
	if r.unsent != nil {
		r.typedInto[v] = true
	}
}

// due is ready when it is time to call issue.
func (r *receipts) due() <-chan time.Time {
	if r.unsent != nil && r.check == nil && r.safe < r.taken {
		r.pause = min(max(2*r.pause, firstCheck), lastCheck)
		r.check = time.After(r.pause)
	}
	return r.check
}

// issue sends a receipt for all that has been taken, unless the console still holds some, or a viewer does.
func (r *receipts) issue(holding bool) {
	maps.DeleteFunc(r.typedInto, func(v service.Viewer, _ bool) bool { return !holding && !v.InTransit() })
	if r.check = nil; holding || len(r.typedInto) > 0 {
		return
	}
	r.safe, r.pause = r.taken, 0
	select {
	case <-r.unsent:
	default:
	}
	r.unsent <- r.safe
}

// run does the sending, so that keys never wait behind output.
func (r *receipts) run(ctx context.Context, peer *Peer) {
	for r.unsent != nil {
		select {
		case safe := <-r.unsent:
			_ = peer.Send(nil, receiptEvent{Type: "receipt", Bytes: safe}) // A broken link fails the next output too.
		case <-ctx.Done():
			return
		}
	}
}
