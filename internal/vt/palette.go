package vt

import (
	"fmt"
	"hash/crc32"
	"iter"
	"strconv"
	"strings"
)

// A slot is one of the 256 indexed colours or one of the three that follow them.
type slot int

const (
	foregroundSlot slot = 256 + iota
	backgroundSlot
	cursorSlot
)

const (
	oscIndexed    = 4
	oscForeground = 10 // the background and cursor follow
	oscReset      = 100

	maxColorLength = 64 // a longer colour specification is ignored
)

// palette holds the colours that the program has changed.
type palette struct {
	foreground, background [3]uint8        // what viewers' terminals use otherwise
	specs                  map[slot]string // as the program wrote them
	digest                 uint32          // of specs; 0 if there are none
	watched                bool            // the program wants to be told when the default colours change
}

func newPalette() palette { return palette{foreground: [3]uint8{0xe5, 0xe5, 0xe5}} }

// SetColors sets the default colours that programs are told of when they ask. A change may make a reply.
func (t *Terminal) SetColors(foreground, background [3]uint8) {
	p := &t.palette
	changed := foreground != p.foreground || background != p.background
	if p.foreground, p.background = foreground, background; changed && p.watched {
		t.replyScheme()
	}
}

func (t *Terminal) replyScheme() {
	if t.palette.isLight() {
		t.reply("\x1b[?997;2n")
	} else {
		t.reply("\x1b[?997;1n")
	}
}

// address returns how OSC names the slot.
func (s slot) address() string {
	if s < foregroundSlot {
		return fmt.Sprintf("%d;%d", oscIndexed, s)
	}
	return strconv.Itoa(oscForeground + int(s-foregroundSlot))
}

// colorRequests yields each slot that an OSC sets or asks for, with its specification or "?".
func colorRequests(number int, text string) iter.Seq2[slot, string] {
	return func(yield func(slot, string) bool) {
		if number == oscIndexed {
			for fields := strings.Split(text, ";"); len(fields) >= 2; fields = fields[2:] {
				s := slot(parseNumber(fields[0]))
				if 0 <= s && s < foregroundSlot && !yield(s, fields[1]) {
					return
				}
			}
			return
		}
		s := foregroundSlot + slot(number-oscForeground)
		for spec := range strings.SplitSeq(text, ";") {
			if s < foregroundSlot || s > cursorSlot || !yield(s, spec) {
				return
			}
			s++
		}
	}
}

// validColor reports whether spec could name a colour, and is safe to send to viewers.
func validColor(spec string) bool {
	return spec != "" && len(spec) <= maxColorLength &&
		printablePrefix([]byte(spec)) == len(spec) && !strings.Contains(spec, "?")
}

// dispatchColors carries out an OSC that sets, resets or asks for colours.
func (t *Terminal) dispatchColors(number int, text string, s *sequence) {
	switch reset := number - oscReset; {
	case reset == oscIndexed && text == "":
		for index := range t.palette.specs {
			if index < foregroundSlot {
				t.palette.set(index, "")
			}
		}
	case reset == oscIndexed:
		for field := range strings.SplitSeq(text, ";") {
			if index := slot(parseNumber(field)); index < foregroundSlot {
				t.palette.set(index, "")
			}
		}
	case reset >= oscForeground:
		t.palette.set(foregroundSlot+slot(reset-oscForeground), "")
	}
	for index, spec := range colorRequests(number, text) {
		if spec == "?" {
			c := t.palette.color(index)
			t.reply("\x1b]%s;rgb:%02[2]x%02[2]x/%02[3]x%02[3]x/%02[4]x%02[4]x%s", index.address(), c[0], c[1], c[2], s.terminator())
		} else if validColor(spec) {
			t.palette.set(index, spec)
		}
	}
}

// set changes a slot, or resets it if spec is empty.
func (p *palette) set(s slot, spec string) {
	if old, ok := p.specs[s]; ok {
		p.digest ^= crc32.ChecksumIEEE([]byte(s.address() + old))
		delete(p.specs, s)
	}
	if spec == "" {
		return
	}
	if p.specs == nil {
		p.specs = make(map[slot]string)
	}
	p.specs[s] = strings.Clone(spec)
	p.digest ^= crc32.ChecksumIEEE([]byte(s.address() + spec))
}

func (p *palette) reset() { p.specs, p.digest, p.watched = nil, 0, false }

// namedColors are xterm's.
var namedColors = [16][3]uint8{
	{0, 0, 0},
	{205, 0, 0},
	{0, 205, 0},
	{205, 205, 0},
	{0, 0, 238},
	{205, 0, 205},
	{0, 205, 205},
	{229, 229, 229},
	{127, 127, 127},
	{255, 0, 0},
	{0, 255, 0},
	{255, 255, 0},
	{92, 92, 255},
	{255, 0, 255},
	{0, 255, 255},
	{255, 255, 255},
}

func (p *palette) color(s slot) [3]uint8 {
	if c, ok := parseColor(p.specs[s]); ok {
		return c
	}
	switch {
	case s < 16:
		return namedColors[s]
	case s < 232:
		levels := [6]uint8{0, 95, 135, 175, 215, 255}
		return [3]uint8{levels[(s-16)/36], levels[(s-16)/6%6], levels[(s-16)%6]}
	case s < foregroundSlot:
		grey := uint8(8 + 10*(s-232))
		return [3]uint8{grey, grey, grey}
	case s == backgroundSlot:
		return p.background
	default:
		return p.foreground
	}
}

// isLight reports whether the background is nearer to white than to black.
func (p *palette) isLight() bool {
	c := p.color(backgroundSlot)
	return 299*int(c[0])+587*int(c[1])+114*int(c[2]) > 1000*0xff/2
}

// parseColor reads X11's rgb:R/G/B and #RGB, with one to four hexadecimal digits for each part.
func parseColor(spec string) (c [3]uint8, ok bool) {
	var parts []string
	if rest, ok := strings.CutPrefix(spec, "rgb:"); ok {
		parts = strings.Split(rest, "/")
	} else if rest, ok := strings.CutPrefix(spec, "#"); ok && len(rest)%3 == 0 {
		n := len(rest) / 3
		parts = []string{rest[:n], rest[n : 2*n], rest[2*n:]}
	}
	if len(parts) != len(c) {
		return c, false
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 16, 16)
		if err != nil || len(part) > 4 {
			return c, false
		}
		c[i] = uint8(n * 0xffff / (1<<(4*len(part)) - 1) >> 8)
	}
	return c, true
}
