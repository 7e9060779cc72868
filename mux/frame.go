// Package mux carries verbs over yamux, on WebSockets and on the local socket.
//
// One stream runs one verb. Each side sends frames: a type byte, a 4-byte big-endian length
// and the payload. The client starts with OPEN, and the server ends with EXIT. Unknown frame
// types and JSON fields are skipped. docs/protocol.md has the details.
package mux

import "github.com/panemux/panemux/internal/wire"

// FrameType says what a frame's payload is.
type FrameType byte

// The types of frames.
const (
	FrameOpen   FrameType = 1 // a Request as JSON
	FrameData   FrameType = 2 // input or output; empty from the client ends input
	FrameStderr FrameType = 3
	FrameResize FrameType = 4 // {"cols":C,"rows":R}
	FrameMark   FrameType = 5 // opaque; the client sends it back once it has drawn all before it
	FrameEvent  FrameType = 6 // JSON with a "type"
	FrameExit   FrameType = 7 // an Exit as JSON
)

// A Frame is one message on a stream.
type Frame struct {
	Type    FrameType
	Payload []byte
}

// A Request opens a stream. docs/protocol.md describes its fields.
type Request wire.Request

// An Exit is how a verb ended. Code and Reason are set where a close code applies.
type Exit struct {
	Status int    `json:"status"`
	Code   int    `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}
