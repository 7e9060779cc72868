package hub

import (
	"slices"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/wire"
)

// A postbag is a viewer's input that its host has yet to deliver. Parcels are numbered, so that after a lost link
// the host can say where to go on, and none is lost or typed twice.
type postbag struct {
	tally   string // the name of the host's count, by which the parcels are numbered
	parcels [][]byte
	size    int
	first   int64 // the number of parcels[0]
	next    int64 // the number of the next to send
	sent    int64 // the number of the first that has never been sent
}

// add splits text into parcels. Only the last of a paste says that it is whole.
func (b *postbag) add(kind link.ParcelKind, text []byte) {
	const most = wire.MaxWrite - link.ParcelOverhead
	for last := false; !last; {
		part, label := text[:min(len(text), most)], kind
		if text, last = text[len(part):], len(text) <= most; !last && kind == link.PasteEnd {
			label = link.PastePart
		}
		parcel := append([]byte{byte(label)}, part...)
		b.parcels, b.size = append(b.parcels, parcel), b.size+link.Cost(parcel)
	}
}

// take returns the parcels that are due to be sent, and counts them as sent.
func (b *postbag) take() [][]byte {
	due := slices.Clone(b.parcels[b.next-b.first:])
	b.next += int64(len(due))
	b.sent = max(b.sent, b.next)
	return due
}

// delivered lets go of the parcels before a number, and reports whether there were any.
func (b *postbag) delivered(number int64) (some bool) {
	for ; b.first < min(number, b.next); b.first++ {
		b.size -= link.Cost(b.parcels[0])
		b.parcels[0], b.parcels, some = nil, b.parcels[1:], true
	}
	return some
}

// resume goes on from the number that a host has received. A host that has begun another tally may or may not have typed what was
// sent: that is dropped, with whatever was to follow it, and reported as in doubt.
func (b *postbag) resume(tally string, received int64) (inDoubt bool) {
	if tally == b.tally {
		b.next = min(max(received, b.first), b.sent)
		return false
	}
	if inDoubt = b.sent > b.first; inDoubt {
		b.parcels, b.size = nil, 0
	}
	b.tally, b.first, b.next, b.sent = tally, 0, 0, 0
	return inDoubt
}

// dropUnreceived is for just after resume. It reports whether there were any.
func (b *postbag) dropUnreceived() (some bool) {
	had := len(b.parcels)
	b.sent = b.next
	b.dropUnsent()
	return len(b.parcels) < had
}

// dropUnsent is what Ctrl-C does to keys that are being kept.
func (b *postbag) dropUnsent() {
	for _, parcel := range b.parcels[b.sent-b.first:] {
		b.size -= link.Cost(parcel)
	}
	b.parcels = b.parcels[:b.sent-b.first]
}
