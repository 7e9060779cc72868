package vt

import (
	"math/bits"
	"unique"
)

// A color is the default (0), one of the 16 named colours, one of the 256 indexed ones, or RGB.
// Named and indexed colours are kept apart because terminals brighten only the former when bold.
type color uint32

const (
	namedColor   color = 1
	indexedColor color = namedColor + 16
	rgbColor     color = 1 << 24
)

type attributes uint32

const (
	bold attributes = 1 << iota
	dim
	italic
	inverse
	underlineUnit // the lowest of three bits that hold the underline's style
	_
	_
	blink
	invisible
	struck
	overlined
	protected // from selective erasure; SGR leaves it alone

	underlineBits     = 7 * underlineUnit
	maxUnderlineStyle = 5
)

// attributeCodes lists the SGR code that sets each on-or-off attribute.
var attributeCodes = [...]struct {
	attribute attributes
	code      int
}{{bold, 1}, {dim, 2}, {italic, 3}, {blink, 5}, {inverse, 7}, {invisible, 8}, {struck, 9}, {overlined, 53}}

// rendition is what SGR sets.
type rendition struct {
	fg, bg, underline color
	attrs             attributes
}

// A link is the "parameters;URI" of an OSC 8 hyperlink. The zero link is none.
type link = unique.Handle[string]

// A style is everything about a cell but its text.
type style struct {
	rendition
	link link
}

func (s *style) linked() bool { return s.link != link{} }

// erased returns the style of cells erased with the background bg.
func erased(bg color) style { return style{rendition: rendition{bg: bg}} }

// apply carries out an SGR sequence.
func (r *rendition) apply(s *sequence) {
	switch {
	case s.count == 0, s.count == 1 && s.params[0] == 0:
		*r = rendition{}
	case s.count == 1:
		r.applyCode(s.params[0])
	default:
		r.applyAll(s.args(), s.colons)
	}
}

func (r *rendition) applyAll(args []uint16, colons uint64) {
	for i := 0; i < len(args); i++ {
		code := args[i]
		subs := args[i+1 : min(i+1+bits.TrailingZeros64(^(colons>>(i+1))), len(args))]
		i += len(subs)
		switch {
		case code == 38:
			i += r.fg.parse(subs, args[i+1:])
		case code == 48:
			i += r.bg.parse(subs, args[i+1:])
		case code == 58:
			i += r.underline.parse(subs, args[i+1:])
		case code == 4 && len(subs) > 0 && subs[0] <= maxUnderlineStyle:
			r.setUnderline(attributes(subs[0]))
		default:
			r.applyCode(code)
		}
	}
}

func (r *rendition) applyCode(code uint16) {
	switch code {
	case 0:
		*r = rendition{}
	case 30, 31, 32, 33, 34, 35, 36, 37:
		r.fg = namedColor + color(code-30)
	case 90, 91, 92, 93, 94, 95, 96, 97:
		r.fg = namedColor + 8 + color(code-90)
	case 40, 41, 42, 43, 44, 45, 46, 47:
		r.bg = namedColor + color(code-40)
	case 100, 101, 102, 103, 104, 105, 106, 107:
		r.bg = namedColor + 8 + color(code-100)
	case 39:
		r.fg = 0
	case 49:
		r.bg = 0
	case 59:
		r.underline = 0
	case 4:
		r.setUnderline(1)
	case 21:
		r.setUnderline(2)
	case 24:
		r.setUnderline(0)
	case 22:
		r.attrs &^= bold | dim
	case 23:
		r.attrs &^= italic
	case 25:
		r.attrs &^= blink
	case 27:
		r.attrs &^= inverse
	case 28:
		r.attrs &^= invisible
	case 29:
		r.attrs &^= struck
	case 55:
		r.attrs &^= overlined
	default:
		for _, a := range &attributeCodes {
			if a.code == int(code) {
				r.attrs |= a.attribute
				break
			}
		}
	}
}

func (r *rendition) setUnderline(kind attributes) {
	r.attrs = r.attrs&^underlineBits | kind*underlineUnit
}

// parse sets c from the sub-parameters of SGR 38, 48 or 58 or, if there are none, from the
// parameters that follow. It returns how many of the latter it used.
func (c *color) parse(subs, following []uint16) int {
	const rgb, indexed = 2, 5
	args := following
	if len(subs) > 0 {
		args = subs
	}
	var fields [5]uint16
	copy(fields[:], args)
	used := 1
	switch fields[0] {
	case indexed:
		*c, used = indexedColor+color(fields[1]&0xff), 2
	case rgb:
		parts := fields[1:]
		if len(subs) >= len(fields) {
			parts = fields[2:] // skip the colour space
		}
		*c, used = rgbColor|color(parts[0]&0xff)<<16|color(parts[1]&0xff)<<8|color(parts[2]&0xff), 4
	}
	if len(subs) > 0 {
		return 0
	}
	return used
}
