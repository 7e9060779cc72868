package console

import (
	"encoding"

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
