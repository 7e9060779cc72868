package roster

import (
	"cmp"
	"context"
	"errors"
)

// ErrMoved is why a tenure ends when the host has a later link to another hub.
var ErrMoved = errors.New("it has joined another hub")

// A Tenancy is one link of a host, to this hub or another. If two hubs have a link for one name, the later holds.
type Tenancy struct {
	Hub      string `json:"hub"`
	Instance string `json:"instance"` // of the host's process
	// Number is the time, but always above that of any earlier tenancy that its hub knew of.
	Number int64 `json:"number"`

	// Tenure ends when the roster no longer takes this to be the way to the host.
	Tenure context.Context `json:"-"`
	end    context.CancelCauseFunc
}

func (t Tenancy) compare(other Tenancy) int {
	return cmp.Or(cmp.Compare(t.Number, other.Number), cmp.Compare(t.Hub, other.Hub))
}

func (t Tenancy) finish(cause error) {
	if t.end != nil {
		t.end(cause)
	}
}

// let ends the present tenancy with cause, and begins the next.
func (e *entry) let(next Tenancy, cause error) {
	e.tenancy.finish(cause)
	next.Tenure, next.end = context.WithCancelCause(context.Background())
	e.tenancy = next
}

// Elsewhere returns the tenancy of a host that is online through another hub.
func (r *Roster) Elsewhere(name string) (tenancy Tenancy, elsewhere bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[name]; e != nil && e.Online && e.seat == nil {
		return e.tenancy, true
	}
	return tenancy, false
}
