// Package overlay holds what a person opens over sessions: the switcher, copy mode, and a line to type in.
// Each takes keys and draws itself on a canvas, and does no I/O: copy mode leaves reading the archive to its caller, as a Job.
package overlay

import (
	"image"
	"strings"
	"unicode/utf8"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

// maxField is the most bytes that a field takes.
const maxField = 1000

// A Field is a line of text that is typed at its end.
type Field struct{ Label, Text string }

// Press reports whether the key was one that edits.
func (f *Field) Press(p hotkey.Press) bool {
	switch {
	case p.Name == "BSpace":
		_, size := utf8.DecodeLastRuneInString(f.Text)
		f.Text = f.Text[:len(f.Text)-size]
	case p.Name == "C-u":
		f.Text = ""
	case p.Name == "C-w":
		f.Text = f.Text[:strings.LastIndexByte(strings.TrimRight(f.Text, " "), ' ')+1]
	case p.Text() == "":
		return false
	case len(f.Text) < maxField:
		f.Text += p.Text()
	}
	return true
}

// Draw fills a row, and keeps the end of the text in sight.
func (f *Field) Draw(c *vt.Canvas, row image.Rectangle) {
	c.Fill(row)
	row = c.Text(row, vt.Accent, f.Label)
	text := f.Text
	for text != "" && vt.Width(text) >= row.Dx() {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
	c.PlaceCursor(c.Text(row, vt.Normal, text).Min)
}

// Cancels reports whether a key closes whatever is open.
func Cancels(p hotkey.Press) bool { return p.Name == "Escape" || p.Name == "C-c" || p.Name == "C-g" }

// Row returns row y of an area. From the bottom, the rows are -1, -2 and so on.
func Row(area image.Rectangle, y int) image.Rectangle {
	if y < 0 {
		y += area.Dy()
	}
	return image.Rect(area.Min.X, area.Min.Y+y, area.Max.X, area.Min.Y+y+1).Intersect(area)
}

// Rule draws a line across what is left of a row.
func Rule(c *vt.Canvas, row image.Rectangle, look vt.Look) {
	c.Text(row, look, strings.Repeat("─", max(row.Dx(), 0)))
}
