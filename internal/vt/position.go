package vt

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
)

// Position is what a Painter has to know of a terminal that was fed a program's output up to
// some point. Positions are comparable. The zero Position is that of a viewer never painted.
type Position struct {
	counters
	cols, rows int
	cursorRow  int // of the main screen
	freeRow    int // the first row below the main screen's text and cursor
	traits     traits
	modes      modes

	titleDepth                 int
	titleDigest, paletteDigest uint32

	signals int64 // left out of tokens: a viewer that resumes is not given those that it missed
}

type traits uint8

const (
	onAltScreen traits = 1 << iota
	linkOpen
	tabsChanged
	unusualPen // it has character sets or protection, or will when the cursor is restored
)

// Position returns where a terminal is that has been fed all that this one has.
func (t *Terminal) Position() Position {
	c := t.mainCursor()
	p := Position{
		counters: t.progress.counters,
		cols:     t.cols, rows: t.rows, cursorRow: c.y, freeRow: t.freeRow(), modes: t.modes,
		titleDepth: len(t.titles.stack), titleDigest: t.titles.digest, paletteDigest: t.palette.digest,
		signals: t.signals.count,
	}
	p.set(onAltScreen, t.onAlt())
	p.set(linkOpen, t.pen.linked())
	p.set(tabsChanged, t.tabs != nil)
	p.set(unusualPen, t.isUnusual() || t.main.saved.isUnusual())
	return p
}

// Size is that of the terminal.
func (p Position) Size() (cols, rows int) { return p.cols, p.rows }

func (c *cursor) isUnusual() bool { return c.charsets != charsets{} || c.pen.isProtected() }

func (t *Terminal) freeRow() int {
	c := t.mainCursor()
	return max(t.main.usedRows(), c.y+min(c.x, 1))
}

func (p *Position) has(trait traits) bool { return p.traits&trait != 0 }

func (p *Position) set(trait traits, on bool) {
	p.traits &^= trait
	if on {
		p.traits |= trait
	}
}

// A token is tokenVersion, then the Position's fields as varints in base64.
const (
	tokenVersion   = "1."
	maxTokenLength = 256
	maxCounter     = 1 << 53 // far beyond any session, and far from overflow
)

var errBadPosition = errors.New("not a position that this version of panemux gave out")

// A codec reads or writes the fields of a token in turn.
type codec struct {
	data    []byte
	reading bool
	failed  bool
}

// field reads or writes a number from low to high.
func field[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *codec, value *T, low, high int64) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*value))
		return
	}
	n, size := binary.Varint(c.data)
	if size <= 0 || n < low || n > high {
		c.failed = true
		return
	}
	*value, c.data = T(n), c.data[size:]
}

func (p *Position) fields(c *codec) {
	const maxDigest = 1<<32 - 1
	field(c, &p.scrolled, -maxCounter, maxCounter)
	field(c, &p.reflowed, -maxCounter, maxCounter)
	field(c, &p.resizes, 0, maxCounter)
	field(c, &p.erasures, 0, maxCounter)
	field(c, &p.cols, 0, maxCols)
	field(c, &p.rows, 0, maxRows)
	field(c, &p.cursorRow, 0, maxRows)
	field(c, &p.freeRow, 0, maxRows)
	field(c, &p.traits, 0, int64(2*unusualPen-1))
	field(c, &p.modes.flags, 0, int64(2*modeSync-1))
	field(c, &p.modes.cursorStyle, 0, maxCursorStyle)
	field(c, &p.modes.modifyKeys, 0, maxModifyOtherKeys)
	field(c, &p.modes.mainKeys, 0, maxCounter)
	field(c, &p.modes.altKeys, 0, maxCounter)
	field(c, &p.titleDepth, 0, maxTitleDepth)
	field(c, &p.titleDigest, 0, maxDigest)
	field(c, &p.paletteDigest, 0, maxDigest)
}

// MarshalText returns a short token, safe in URLs and shell words.
func (p Position) MarshalText() ([]byte, error) {
	var c codec
	p.fields(&c)
	return base64.RawURLEncoding.AppendEncode([]byte(tokenVersion), c.data), nil
}

// UnmarshalText reads a token from MarshalText. The token need not be trusted.
func (p *Position) UnmarshalText(token []byte) error {
	encoded, ok := bytes.CutPrefix(token, []byte(tokenVersion))
	if !ok || len(token) > maxTokenLength {
		return errBadPosition
	}
	data, err := base64.RawURLEncoding.AppendDecode(nil, encoded)
	c := codec{data: data, reading: true}
	var read Position
	if read.fields(&c); err != nil || c.failed || len(c.data) > 0 {
		return errBadPosition
	}
	*p = read
	return nil
}
