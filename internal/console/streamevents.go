package console

import (
	"encoding"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/panemux/panemux/sessions"
)

// The events that an attached caller is sent beside its output. docs/protocol.md describes them.
type (
	typeOnlyEvent struct {
		Type string `json:"type"`
	}
	attachedEvent struct {
		Type     string   `json:"type"`
		ID       string   `json:"id"`
		Viewer   string   `json:"viewer"`
		ReadOnly bool     `json:"read_only"`
		Resume   []string `json:"resume"`
		End      int64    `json:"end"` // output before this offset is from before the attach
		Receipts bool     `json:"receipts,omitempty"`
	}
	receiptEvent struct {
		Type  string `json:"type"`
		Bytes int64  `json:"bytes"`
	}
	sizeEvent struct {
		Type string `json:"type"`
		sessions.Size
		Yours  bool `json:"yours"`
		Pinned bool `json:"pinned"`
	}
	titleEvent struct {
		Type  string `json:"type"`
		Title string `json:"title"`
	}
	viewersEvent struct {
		Type    string                `json:"type"`
		Viewers []sessions.ViewerInfo `json:"viewers"`
	}
	gapEvent struct {
		Type string `json:"type"`
		sessions.Gap
	}
	offsetEvent struct {
		Type     string                 `json:"type"`
		Offset   int64                  `json:"offset"`
		Position encoding.TextMarshaler `json:"position"`
		Earlier  sessions.Bookmark      `json:"earlier,omitzero"`
	}
)

// An offsetEncoder is a quick way to the offsetEvent that follows each output. While someone types along a line
// the position stays the same, and encoding it again would be a twentieth of each key's round trip.
type offsetEncoder struct {
	position sessions.Position
	opening  []byte // all of the event before its offset
}

// after returns the event that follows output.
func (e *offsetEncoder) after(output sessions.Output) any {
	if output.Earlier != (sessions.Bookmark{}) {
		return offsetEvent{Type: "offset", Offset: output.Offset, Position: output.Position, Earlier: output.Earlier}
	}
	if e.opening == nil || output.Position != e.position {
		e.position, e.opening = output.Position, fmt.Appendf(nil, `{"type":"offset","position":%q,"offset":`, output.Position)
	}
	const longestEnd = len("9223372036854775807}")
	event := append(make([]byte, 0, len(e.opening)+longestEnd), e.opening...)
	return json.RawMessage(append(strconv.AppendInt(event, output.Offset, 10), '}'))
}
