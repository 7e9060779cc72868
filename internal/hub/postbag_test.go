package hub

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/wire"
)

func bagOf(keys ...string) *postbag {
	b := new(postbag)
	b.resume("first", 0)
	for _, key := range keys {
		b.add(link.Typed, []byte(key))
	}
	return b
}

func wantDue(t *testing.T, b *postbag, want string) {
	t.Helper()
	var due []byte
	for _, parcel := range b.take() {
		due = append(due, parcel[1:]...)
	}
	if string(due) != want {
		t.Errorf("%q is due, not %q", due, want)
	}
}

func TestAPostbagGoesOnFromWhatTheHostHas(t *testing.T) {
	for received, want := range map[int64]string{-5: "bcd", 1: "bcd", 2: "cd", 3: "d", 99: "d"} {
		b := bagOf("a", "b", "c")
		wantDue(t, b, "abc")
		b.delivered(1)
		if b.add(link.Typed, []byte("d")); b.resume("first", received) {
			t.Errorf("with %d received, keys are in doubt", received)
		}
		wantDue(t, b, want)
	}
}

// The host has restarted, and its first answer was lost. It now knows the typist, and has received nothing.
func TestAPostbagSendsNothingTwiceToAHostThatHasLostCount(t *testing.T) {
	b := bagOf("a")
	wantDue(t, b, "a")
	if b.add(link.Typed, []byte("b")); !b.resume("second", 0) {
		t.Error("a key that the host may have typed is not in doubt")
	}
	b.add(link.Typed, []byte("c"))
	wantDue(t, b, "c")
	if !b.delivered(1) || b.size != 0 {
		t.Errorf("the new count has left %+v", b)
	}
}

func TestAPostbagKeepsWhatWasNeverSent(t *testing.T) {
	b := bagOf("a")
	wantDue(t, b, "a")
	b.delivered(1)
	if b.add(link.Typed, []byte("b")); b.resume("second", 0) {
		t.Error("keys are in doubt")
	}
	wantDue(t, b, "b")
}

func TestCtrlCDropsOnlyWhatWasNeverSent(t *testing.T) {
	b := bagOf("a")
	wantDue(t, b, "a")
	b.add(link.Typed, []byte("b"))
	b.dropUnsent()
	b.resume("first", 0)
	wantDue(t, b, "a")
	if b.delivered(99); b.size != 0 {
		t.Errorf("%d bytes are still counted", b.size)
	}
}

func TestOnlyTheLastParcelOfAPasteEndsIt(t *testing.T) {
	b, paste := bagOf(), bytes.Repeat([]byte("0123456789"), wire.MaxWrite/4)
	b.add(link.PasteEnd, paste)
	var kinds, text []byte
	for _, parcel := range b.take() {
		kinds, text = append(kinds, parcel[0]), append(text, parcel[1:]...)
	}
	if string(kinds) != "mmp" || !bytes.Equal(text, paste) {
		t.Errorf("the parcels are %q, with %d of %d bytes", kinds, len(text), len(paste))
	}
}

func TestEachKeyArrivesOnceOverALinkThatFails(t *testing.T) {
	random, b := rand.New(rand.NewPCG(1, 2)), bagOf()
	var typed, arrived []string
	var onLink [][]byte
	for range 10_000 {
		switch random.IntN(5) {
		case 0:
			typed = append(typed, strconv.Itoa(len(typed)))
			b.add(link.Typed, []byte(typed[len(typed)-1]))
		case 1:
			onLink = append(onLink, b.take()...)
		case 2:
			if len(onLink) > 0 {
				arrived, onLink = append(arrived, string(onLink[0][1:])), onLink[1:]
			}
		case 3:
			b.delivered(random.Int64N(int64(len(arrived)) + 1))
		case 4:
			onLink = nil
			b.resume("first", int64(len(arrived)))
		}
	}
	for _, parcel := range append(onLink, b.take()...) {
		arrived = append(arrived, string(parcel[1:]))
	}
	if !slices.Equal(arrived, typed) {
		t.Errorf("%d keys were typed, and these %d have arrived: %v", len(typed), len(arrived), arrived)
	}
}
