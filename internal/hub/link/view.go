package link

import (
	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/sessions"
)

// A ViewRequest attaches a viewer. The hub then sends a ViewState in EVENT at each change, and parcels in DATA.
// The host sends ViewEvents, the DATA of each output before its event, and MARKs, which the hub returns when it has passed on what came before.
type ViewRequest struct {
	Session string `json:"session"`
	// Typist is the same each time that one viewer comes back, so that the host can say how much of its input it has.
	Typist string `json:"typist"`

	ReadOnly   bool `json:"read_only,omitempty"`
	Exact      bool `json:"exact,omitempty"`
	Keep       bool `json:"keep,omitempty"`
	FollowSize bool `json:"follow_size,omitempty"`
	Passive    bool `json:"passive,omitempty"`
	// ScreenFirst is unknown to some hosts, which send all the history and no Earlier.
	ScreenFirst bool `json:"screen_first,omitempty"`

	Since    *int64 `json:"since,omitempty"`
	Position string `json:"position,omitempty"`
	Revisit  string `json:"revisit,omitempty"` // the position up to which the terminal has the session's history

	State ViewState `json:"state"`
}

// A ViewState is all that a viewer has said, other than input. Being whole, it is as good after a lost link as before.
type ViewState struct {
	Size    sessions.Size    `json:"size,omitzero"`
	Display sessions.Display `json:"display,omitzero"`
	Budget  int              `json:"budget,omitempty"`

	Looking bool `json:"looking,omitempty"`
	// Glances and Repaints go up by one for each renewed look, and each request to be painted again.
	Glances  int `json:"glances,omitempty"`
	Repaints int `json:"repaints,omitempty"`

	Summonable bool `json:"summonable,omitempty"`
	Left       bool `json:"left,omitempty"`
	Dismissed  bool `json:"dismissed,omitempty"`
	// Done says that it will not be back, and that any input still waiting is to be dropped.
	Done bool `json:"done,omitempty"`
}

// A ParcelKind is the first byte of a parcel. The rest is input.
type ParcelKind byte

// The kinds.
const (
	Typed     ParcelKind = 't'
	Late      ParcelKind = 'l' // typed a while ago, so it leaves the size alone
	PastePart ParcelKind = 'm'
	PasteEnd  ParcelKind = 'p'
	InputEnd  ParcelKind = 'e'
)

// Interrupts reports whether input of this kind is a lone Ctrl-C, which does not wait behind what a program has not read.
func (k ParcelKind) Interrupts(input []byte) bool {
	return (k == Typed || k == Late) && hotkey.IsOneKey(input) && hotkey.Key('c').In(input)
}

// Limits on input, in bytes. A parcel counts for ParcelOverhead more than it holds.
const (
	ParcelOverhead = 64
	// InputWindow is how much may wait for the program before the hub takes no more.
	InputWindow = 256 << 10
	// MaxInput is the most that the hub takes in one piece, as of a paste.
	MaxInput = 8 << 20
)

// Cost is what a parcel counts for.
func Cost(parcel []byte) int { return len(parcel) + ParcelOverhead }

// The types of a ViewEvent.
const (
	Attached = "attached" // first
	Output   = "output"
	Receipt  = "receipt"
	Summons  = "summons"
	Refused  = "refused" // input that the program's terminal cannot take
	Ended    = "ended"   // the program has exited, and all its output has been sent
)

// A ViewEvent is news from the host. Each has Delivered.
type ViewEvent struct {
	Type string `json:"type"`
	// Delivered counts the typist's parcels that the host is done with.
	Delivered int64 `json:"delivered,omitempty"`

	// Session comes with Attached and Ended, and with only its id for Summons.
	Session *sessions.Info `json:"session,omitempty"`

	// Reason comes with Refused.
	Reason string `json:"reason,omitempty"`

	// These come with Attached. Received counts the typist's parcels that have arrived. Tally names that count, which starts
	// again under another name when the host has forgotten the typist.
	Viewer   *sessions.ViewerInfo `json:"viewer,omitempty"`
	Received int64                `json:"received,omitempty"`
	Tally    string               `json:"tally,omitempty"`
	// Overtaken comes with it too. The same person has attached anew and typed since, so whatever has not arrived is stale.
	Overtaken bool `json:"overtaken,omitempty"`

	// These come with Output.
	Scene    *sessions.Scene    `json:"scene,omitempty"`
	Gap      sessions.Gap       `json:"gap,omitzero"`
	Offset   int64              `json:"offset,omitempty"`
	Position *sessions.Position `json:"position,omitempty"`
	Earlier  sessions.Bookmark  `json:"earlier,omitzero"`
	Mouse    bool               `json:"mouse,omitempty"` // the program has asked for it
}
