// Package segment is the archive's format: how a stretch of output is stored, and how it becomes text. It does no I/O.
//
// A segment is first raw, and only appended to (raw.go). Later it is sealed: compressed, with its text ready to
// search (sealed.go). Either form stands alone. It ends with a line, and its text is what it draws on a blank screen.
package segment

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// version is that of both forms.
const version = 1

// stampInterval is how finely output is timed.
const stampInterval = 10 * time.Millisecond

// A Chunk is a stretch of a session's output.
type Chunk struct {
	Start  int64 // the offset of Data
	Alt    bool  // it begins on the alternate screen
	Data   []byte
	Stamps Stamps // the first is at Start
}

// A Stamp says when the output from Offset on came, and what size the terminal had.
type Stamp struct {
	Offset     int64
	Time       time.Time
	Cols, Rows int
}

// Stamps are in the order of their offsets.
type Stamps []Stamp

// index returns that of the stamp which covers offset.
func (s Stamps) index(offset int64) int {
	i, _ := slices.BinarySearchFunc(s, offset+1, func(stamp Stamp, after int64) int { return cmp.Compare(stamp.Offset, after) })
	return max(i-1, 0)
}

// At returns the stamp that covers offset. There must be one.
func (s Stamps) At(offset int64) Stamp { return s[s.index(offset)] }

// End is the offset after the chunk's last byte.
func (c *Chunk) End() int64 { return c.Start + int64(len(c.Data)) }

// Add appends data, whose stamp is at the chunk's end unless that is empty.
func (c *Chunk) Add(stamp Stamp, data []byte) {
	if len(data) == 0 {
		return
	}
	if len(c.Data) == 0 {
		c.Start, c.Stamps = stamp.Offset, append(c.Stamps[:0], stamp)
	} else if last := c.Stamps[len(c.Stamps)-1]; stamp.Cols != last.Cols || stamp.Rows != last.Rows || stamp.Time.Sub(last.Time) >= stampInterval {
		c.Stamps = append(c.Stamps, stamp)
	}
	c.Data = append(c.Data, data...)
}

// All yields each stamp with its output.
func (c *Chunk) All() iter.Seq2[Stamp, []byte] {
	return func(yield func(Stamp, []byte) bool) {
		for i, stamp := range c.Stamps {
			end := c.End()
			if i+1 < len(c.Stamps) {
				end = c.Stamps[i+1].Offset
			}
			if !yield(stamp, c.Data[stamp.Offset-c.Start:end-c.Start]) {
				return
			}
		}
	}
}

// Slice returns the part of the chunk that lies in [from, to). It shares the chunk's data.
func (c *Chunk) Slice(from, to int64) Chunk {
	from = min(max(from, c.Start), c.End())
	to = min(max(to, from), c.End())
	watch := vt.AltWatch{OnAlt: c.Alt}
	watch.Write(c.Data[:from-c.Start])
	part := Chunk{Start: from, Alt: watch.OnAlt, Data: slices.Clip(c.Data[from-c.Start : to-c.Start])}
	if from < to {
		part.Stamps = slices.Clone(c.Stamps[c.Stamps.index(from) : c.Stamps.index(to-1)+1])
		part.Stamps[0].Offset = from
	}
	return part
}
