package join

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

// A program takes input only while a test reads it.
type program struct {
	service.Viewer
	input chan string
}

func (program) Info() sessions.ViewerInfo { return sessions.ViewerInfo{} }

func (program) Offer([]byte) int { return 0 }

func (p program) Type(ctx context.Context, text []byte) error {
	select {
	case p.input <- string(text):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p program) Paste(ctx context.Context, text []byte) error {
	return p.Type(ctx, []byte("("+string(text)+")"))
}

type desk struct {
	*testing.T
	typists
	program program
}

func atDesk(t *testing.T, test func(*desk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{T: t, program: program{input: make(chan string)}}
		defer d.close()
		test(d)
	})
}

// attach returns the view of a new stream, and its context.
func (d *desk) attach(wantReceived int64) (*view, context.Context) {
	d.Helper()
	ctx, end := context.WithCancelCause(d.Context())
	w := &view{viewer: d.program, news: make(chan struct{}, 1), end: end}
	var received int64
	if w.typist, received = d.claim("viewer", "", w); received != wantReceived {
		d.Errorf("it has received %d parcels, not %d", received, wantReceived)
	}
	return w, ctx
}

func (d *desk) send(w *view, kind link.ParcelKind, texts ...string) {
	d.Helper()
	for _, text := range texts {
		if err := w.typist.receive(w, append([]byte{byte(kind)}, text...)); err != nil {
			d.Fatal(err)
		}
	}
}

// wantInput has the program read all that it can.
func (d *desk) wantInput(w *view, want string, wantDelivered int64) {
	d.Helper()
	var got strings.Builder
	for more := true; more; {
		synctest.Wait()
		select {
		case text := <-d.program.input:
			got.WriteString(text)
		default:
			more = false
		}
	}
	if delivered, _ := w.typist.progress(); got.String() != want || delivered != wantDelivered {
		d.Errorf("the program has had %q in %d parcels, not %q in %d", &got, delivered, want, wantDelivered)
	}
}

func TestATypistCountsAcrossStreams(t *testing.T) {
	atDesk(t, func(d *desk) {
		first, ended := d.attach(0)
		d.send(first, link.Typed, "a", "b")
		d.send(first, link.PastePart, "c")
		second, _ := d.attach(3)
		if err := first.typist.receive(first, []byte("tlate")); !errors.Is(err, errReplaced) || !errors.Is(context.Cause(ended), errReplaced) {
			d.Errorf("the first stream goes on: %v", err)
		}
		d.release(first.typist, first)
		d.send(second, link.PasteEnd, "d")
		time.Sleep(2 * lingerTime)
		d.wantInput(second, "ab(cd)", 4)
	})
}

func TestATypistIsRememberedForAWhile(t *testing.T) {
	atDesk(t, func(d *desk) {
		first, _ := d.attach(0)
		d.send(first, link.Typed, "a")
		d.release(first.typist, first)
		d.wantInput(first, "a", 1)
		time.Sleep(lingerTime - time.Second)
		second, _ := d.attach(1)
		d.release(second.typist, second)
		time.Sleep(lingerTime + time.Second)
		if third, _ := d.attach(0); second.typist.tally != first.typist.tally || third.typist.tally == first.typist.tally {
			d.Errorf("the tallies are %s, %s and %s", first.typist.tally, second.typist.tally, third.typist.tally)
		}
	})
}

func TestCtrlCOvertakesOnlyInputThatIsStuck(t *testing.T) {
	for _, c := range []struct {
		before, after time.Duration
		want          string
	}{
		{0, stuckTime / 2, "ab\x03c"},
		{0, 2 * stuckTime, "\x03c"},
		{2 * stuckTime, 0, "\x03c"},
	} {
		atDesk(t, func(d *desk) {
			w, _ := d.attach(0)
			d.send(w, link.Typed, "a", "b")
			time.Sleep(c.before)
			d.send(w, link.Typed, "\x03", "c")
			time.Sleep(c.after * 3 / 4)
			d.wantInput(w, c.want, 4)
		})
	}
}

func TestATypistRefusesMoreThanAHubSends(t *testing.T) {
	atDesk(t, func(d *desk) {
		w, _ := d.attach(0)
		parcel := append([]byte{byte(link.Typed)}, make([]byte, wire.MaxPayload)...)
		err := w.typist.receive(w, nil)
		if !errors.Is(err, wire.ErrMalformed) {
			d.Errorf("an empty parcel gave %v", err)
		}
		for range maxQueued/len(parcel) + 2 {
			err = w.typist.receive(w, parcel)
		}
		if !errors.Is(err, wire.ErrMalformed) {
			d.Errorf("too many gave %v", err)
		}
	})
}
