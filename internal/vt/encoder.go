package vt

import (
	"maps"
	"slices"
	"strconv"
)

const (
	eraseToEnd = "\x1b[K"
	wipeLines  = "\x1b[3J"
	closeLink  = "\x1b]8;;" + stringTerminator
	beginFrame = "\x1b[?2026h"
	endFrame   = "\x1b[?2026l"
	saveTitle  = "\x1b[22;0t"
	loadTitle  = "\x1b[23;0t"
)

// An encoder writes escape sequences, and keeps track of the pen that they leave in force.
type encoder struct {
	buf []byte
	pen style
}

func (e *encoder) write(s string) { e.buf = append(e.buf, s...) }

// csi writes a control sequence, given what goes before and after its parameters.
func (e *encoder) csi(prefix, final string, params ...int) {
	e.buf = append(append(e.buf, "\x1b["...), prefix...)
	for i, param := range params {
		if i > 0 {
			e.buf = append(e.buf, ';')
		}
		e.buf = strconv.AppendInt(e.buf, int64(param), 10)
	}
	e.write(final)
}

func (e *encoder) osc(text string) { e.write("\x1b]" + text + stringTerminator) }

func (e *encoder) moveTo(x, y int) { e.csi("", "H", y+1, x+1) }

func (e *encoder) moveToColumn(x int) { e.csi("", "G", x+1) }

func (e *encoder) setPen(st style) {
	if st.link != e.pen.link && st.linked() {
		e.osc("8;" + st.link.Value())
	} else if st.link != e.pen.link {
		e.write(closeLink)
	}
	if st.rendition != e.pen.rendition {
		start := len(e.buf) + len("\x1b[")
		e.buf = append(st.appendCodes(append(e.buf, "\x1b[0"...)), 'm')
		if e.pen.rendition == (rendition{}) && e.buf[start+1] == ';' {
			e.buf = slices.Delete(e.buf, start, start+len("0;")) // there is nothing to reset
		}
		// Apart, because a terminal that does not know this form may drop the whole sequence.
		if st.underline != 0 {
			e.csi("", string(st.appendUnderlineColor(nil)[1:])+"m")
		}
		// After each SGR, because xterm.js lets SGR 0 end the protection.
		if st.isProtected() {
			e.write(protect)
		} else if e.pen.isProtected() {
			e.write(unprotect)
		}
	}
	e.pen = st
}

func appendParam(dst []byte, separator byte, n int) []byte {
	return strconv.AppendInt(append(dst, separator), int64(n), 10)
}

// appendCodes appends the SGR parameters for all but the underline's colour, each after a ";".
func (r *rendition) appendCodes(dst []byte) []byte {
	for _, a := range &attributeCodes {
		if r.attrs&a.attribute != 0 {
			dst = appendParam(dst, ';', a.code)
		}
	}
	if kind := int(r.attrs & underlineBits / underlineUnit); kind > 1 {
		dst = appendParam(append(dst, ";4"...), ':', kind)
	} else if kind == 1 {
		dst = append(dst, ";4"...)
	}
	return r.bg.appendCodes(r.fg.appendCodes(dst, 30), 40)
}

func (r *rendition) appendUnderlineColor(dst []byte) []byte {
	switch c := r.underline; {
	case c >= rgbColor:
		return c.appendRGB(append(dst, ";58:2:"...), ':')
	case c >= indexedColor:
		return appendParam(append(dst, ";58:5"...), ':', int(c-indexedColor))
	default:
		return dst
	}
}

// appendCodes appends the SGR parameters for c, given the code for black.
func (c color) appendCodes(dst []byte, black int) []byte {
	const extended, bright = 8, 60
	switch {
	case c >= rgbColor:
		return c.appendRGB(append(appendParam(dst, ';', black+extended), ";2"...), ';')
	case c >= indexedColor:
		return appendParam(append(appendParam(dst, ';', black+extended), ";5"...), ';', int(c-indexedColor))
	case c >= namedColor+8:
		return appendParam(dst, ';', black+bright+int(c-namedColor-8))
	case c >= namedColor:
		return appendParam(dst, ';', black+int(c-namedColor))
	default:
		return dst
	}
}

func (c color) appendRGB(dst []byte, separator byte) []byte {
	for shift := 16; shift >= 0; shift -= 8 {
		dst = appendParam(dst, separator, int(c>>shift&0xff))
	}
	return dst
}

// line writes l from the cursor on, and leaves the default pen but for the link of its last cell.
func (e *encoder) line(l line) {
	fill, body := l.body()
	for len(body) > 0 {
		st, text := body.run()
		e.setPen(st)
		e.buf = append(e.buf, text...)
	}
	if fill != 0 {
		e.setPen(erased(fill))
		e.write(eraseToEnd)
	}
	e.setPen(style{link: e.pen.link})
}

// cell writes the cell of r that begins at column x.
func (e *encoder) cell(r *row, x int) {
	e.setPen(r.styleAt(x))
	e.buf = r.appendCell(e.buf, x)
}

// setFlags changes the on-or-off modes from have to want.
func (e *encoder) setFlags(have, want modeSet) {
	off, on := have&^want, want&^have
	// Terminals keep one mouse mode and one encoding, so a change to either may undo the rest.
	for _, group := range []modeSet{mouseTracking, mouseEncoding} {
		if (off|on)&group != 0 {
			on |= want & group
		}
	}
	for _, m := range &modeNumbers {
		if off&m.mode != 0 {
			e.setMode(m.number, m.mode&invertedModes != 0)
		}
	}
	for _, m := range &modeNumbers {
		if on&m.mode != 0 {
			e.setMode(m.number, m.mode&invertedModes == 0)
		}
	}
}

func (e *encoder) setMode(number modeNumber, on bool) {
	prefix, final, keypad := "", "l", "\x1b>"
	if on {
		final, keypad = "h", "\x1b="
	}
	if number >= private {
		prefix = "?"
	}
	if number.mode() == modeKeypad {
		e.write(keypad) // more terminals know this form
		return
	}
	e.csi(prefix, final, int(number&^private))
}

// setKeys changes the current screen's stack of keyboard flags from have to want.
func (e *encoder) setKeys(have, want keyStack) {
	if have == want {
		return
	}
	if have.depth() > 0 {
		e.csi("<", "u", have.depth())
	}
	if base := want.flags(want.depth()); base != have.flags(have.depth()) {
		e.csi("=", "u", base, 1)
	}
	for n := want.depth() - 1; n >= 0; n-- {
		e.csi(">", "u", want.flags(n))
	}
}

// setCharsets changes the character sets from have to want.
func (e *encoder) setCharsets(have, want charsets) {
	for i, set := range want.sets {
		if set == have.sets[i] {
			continue
		}
		if set == 0 {
			set = 'B'
		}
		e.buf = append(e.buf, esc, '('+byte(i), set)
	}
	if want.active != have.active {
		e.write([]string{"\x0f", "\x0e", "\x1bn", "\x1bo"}[want.active])
	}
}

// setTabs replaces the tab stops. It moves the cursor along its row.
func (e *encoder) setTabs(cols int, isTab func(x int) bool) {
	e.write("\x1b[3g")
	for x := range cols {
		if isTab(x) {
			e.moveToColumn(x)
			e.write("\x1bH")
		}
	}
}

// setPalette makes specs the only changed colours of a terminal, in which some may be changed.
func (e *encoder) setPalette(changed bool, specs map[slot]string) {
	if changed {
		for _, number := range []int{oscIndexed, oscForeground, oscForeground + 1, oscForeground + 2} {
			e.osc(strconv.Itoa(oscReset + number))
		}
	}
	for _, s := range slices.Sorted(maps.Keys(specs)) {
		e.osc(s.address() + ";" + specs[s])
	}
}
