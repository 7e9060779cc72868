package vt

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	// Programs that ask are told a common size of cell, until the real one is known.
	usualCellWidth  = 10
	usualCellHeight = 20

	sixelColors     = 256
	sixelBandHeight = 6
)

// A Display is what the viewers' terminals add to the emulator's own abilities.
type Display struct {
	Sixel                 bool // they show sixel images
	CellWidth, CellHeight int  // in pixels; 0 if unknown
}

// SetDisplay sets what programs are told when they ask.
func (t *Terminal) SetDisplay(d Display) { t.display = d }

// Pixels returns the size of the screen in pixels, or zeros if that of a cell is unknown.
func (t *Terminal) Pixels() (width, height int) {
	return t.cols * t.display.CellWidth, t.rows * t.display.CellHeight
}

func (d Display) cell() (width, height int) {
	return cmp.Or(d.CellWidth, usualCellWidth), cmp.Or(d.CellHeight, usualCellHeight)
}

// replyGraphics answers XTSMGRAPHICS.
func (t *Terminal) replyGraphics(item int) {
	const colors, geometry = 1, 2
	switch width, height := t.display.cell(); {
	case t.display.Sixel && item == colors:
		t.reply("\x1b[?%d;0;%dS", item, sixelColors)
	case t.display.Sixel && item == geometry:
		t.reply("\x1b[?%d;0;%d;%dS", item, t.cols*width, t.rows*height)
	default:
		t.reply("\x1b[?%d;3;0S", item)
	}
}

// passImage moves the cursor to the last row of a sixel image, as the viewers' terminals do.
// The image itself is not kept.
func (t *Terminal) passImage(s *sequence) {
	command, image := s.dcs()
	if command != "q" {
		return
	}
	// Only the start of a long image is here, but that is where encoders state its size.
	var ignored, height int
	if _, err := fmt.Sscanf(image, `"%d;%d;%d;%d`, &ignored, &ignored, &ignored, &height); err != nil || height <= 0 {
		height = sixelBandHeight * (1 + strings.Count(strings.TrimSuffix(image, "-"), "-"))
	}
	_, cellHeight := t.display.cell()
	for range min((height-1)/cellHeight, t.rows) {
		t.index()
	}
}
