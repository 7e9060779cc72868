package archive

import (
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/vt"
)

// A Follower makes lines of output as it comes. Their time is when it sees them.
type Follower struct {
	scribe     *vt.Transcriber
	cols, rows int
	ansi       bool
	give       func(Line)
}

// NewFollower follows the output from the start of first, which it has yet to be given.
func NewFollower(first segment.Chunk, cols, rows int, ansi bool, give func(Line)) *Follower {
	f := &Follower{cols: cols, rows: rows, ansi: ansi, give: give}
	f.begin(first.Start, first.Alt)
	return f
}

func (f *Follower) begin(offset int64, alt bool) {
	f.scribe = vt.NewTranscriber(f.cols, f.rows, offset, alt)
	f.scribe.ANSI = f.ansi
	f.scribe.Line = func(text []byte, offset int64) { f.give(Line{Text: text, Offset: offset, Time: time.Now()}) }
}

// Write takes the next output, and any gap before it.
func (f *Follower) Write(gap Range, output []byte) {
	if !gap.IsEmpty() {
		f.Close()
		f.give(Line{Offset: gap.From, Gap: gap})
		f.begin(gap.To, false)
	}
	f.scribe.Write(output)
}

// Settle gives the lines that have been ended, and returns the offset at which the next begins.
func (f *Follower) Settle() int64 { return f.scribe.Settle() }

// Close gives the last line, ended or not.
func (f *Follower) Close() { f.scribe.Close() }
