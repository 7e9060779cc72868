package segment

import (
	"fmt"
	"slices"

	"github.com/panemux/panemux/internal/vt"
)

// maxTranscript bounds the text and marks of one chunk. Only output made for the purpose draws so much.
const maxTranscript = 16 << 20

// A Transcript is the lines that a chunk drew.
type Transcript struct {
	Text    []byte  // each line, ended by LF
	Offsets []int64 // where each line's output began
	Marks   []vt.PromptMark
	Stamps  Stamps

	ends []int32 // of each line in Text, after its LF
}

// Line returns the text of line i.
func (t *Transcript) Line(i int) []byte {
	start := int32(0)
	if i > 0 {
		start = t.ends[i-1]
	}
	return t.Text[start : t.ends[i]-1]
}

// LineAt returns which line holds the byte of Text at this index.
func (t *Transcript) LineAt(index int) int {
	i, _ := slices.BinarySearch(t.ends, int32(index+1))
	return i
}

func (t *Transcript) add(line []byte, offset int64) {
	t.Text = append(append(t.Text, line...), '\n')
	t.Offsets, t.ends = append(t.Offsets, offset), append(t.ends, int32(len(t.Text)))
}

// Transcribe runs the chunk through the emulator. With ansi, the lines keep their colours and links.
func (c *Chunk) Transcribe(ansi bool) (t *Transcript) {
	t = &Transcript{Text: make([]byte, 0, len(c.Data)+1), Stamps: c.Stamps}
	if len(c.Data) == 0 {
		return t
	}
	defer func() { // One chunk must not end the process, which may be the keeper.
		if cause := recover(); cause != nil {
			t.add(fmt.Appendf(nil, "[panemux: text is missing here: %q]", fmt.Sprint(cause)), c.End()-1)
		}
	}()
	room := maxTranscript
	spend := func(n int) {
		if room -= n; room < 0 {
			panic("the output draws too much")
		}
	}
	scribe := vt.NewTranscriber(c.Stamps[0].Cols, c.Stamps[0].Rows, c.Start, c.Alt)
	scribe.ANSI = ansi
	scribe.Line = func(line []byte, offset int64) {
		spend(len(line) + 1)
		t.add(line, min(offset, c.End()-1))
	}
	scribe.Mark = func(mark vt.PromptMark) {
		spend(len(mark.Command) + len(mark.Directory))
		t.Marks = append(t.Marks, mark)
	}
	for stamp, output := range c.All() {
		scribe.Resize(stamp.Cols, stamp.Rows)
		scribe.Write(output)
	}
	scribe.Close()
	return t
}
