package vt

import (
	"bytes"
	"unicode/utf8"
)

// QueryFilter prepares a program's raw output for a viewer. It takes out the queries, which the
// emulator answers or swallows, and the sequences that would make the viewer's terminal send
// reports or resize itself. The zero value is ready to use.
type QueryFilter struct {
	parser parser
	held   []byte // the unfinished sequence or character
	route  route  // of the sequence being read

	stringOpen bool // the viewer has been sent a string, but not yet its terminator
	afterLead  bool // the last byte sent was c1Lead
}

// A route is what happens to the bytes of a sequence as they arrive.
type route uint8

const (
	hold    route = iota // until the sequence is known
	forward              // it is a long string, and no query
	discard
)

// c1Lead is the first byte of the C1 controls in UTF-8.
const c1Lead = 0xc2

// Held returns how many bytes of input are held back until more arrives.
func (f *QueryFilter) Held() int { return len(f.held) }

// InString reports whether the viewer has been sent part of a long string, such as an image, and not yet its end.
func (f *QueryFilter) InString() bool { return f.route == forward || f.stringOpen }

// Append appends what a viewer may see of src. The stream that results does not depend on how
// the input was split.
func (f *QueryFilter) Append(dst, src []byte) []byte {
	start := len(dst)
	for len(src) > 0 {
		var n int
		if f.parser.state == ground && !f.stringOpen {
			if dst, n = f.appendText(dst, src); n == len(src) {
				break
			}
			src = src[n:]
		}
		dst, n = f.appendSequence(dst, src)
		src = src[n:]
	}
	f.defuseC1(dst[start:])
	return dst
}

// appendText passes on text and SGR sequences, up to any other sequence.
func (f *QueryFilter) appendText(dst, src []byte) ([]byte, int) {
	start, n := len(dst), harmlessPrefix(src)
	dst = append(append(dst, f.held...), src[:n]...)
	f.held = f.held[:0]
	if n < len(src) {
		return dst, n
	}
	for end := len(dst) - 1; end >= max(start, len(dst)-utf8.UTFMax); end-- {
		if utf8.RuneStart(dst[end]) && !utf8.FullRune(dst[end:]) {
			f.held = append(f.held, dst[end:]...)
			return dst[:end], n
		}
	}
	return dst, n
}

// harmlessPrefix returns the length of the text and whole SGR sequences at the start of src.
// They are nearly all of most output, and need no parsing.
func harmlessPrefix(src []byte) int {
	for n := 0; ; {
		i := bytes.IndexByte(src[n:], esc)
		if i < 0 {
			return len(src)
		}
		n += i
		rest := src[n:min(n+maxSequenceLength, len(src))]
		if len(rest) < 2 || rest[1] != kindCSI {
			return n
		}
		i = 2
		for i < len(rest) && rest[i]-'0' <= ';'-'0' {
			i++
		}
		if i == len(rest) || rest[i] != 'm' {
			return n
		}
		n += i + 1
	}
}

// appendSequence takes bytes of one sequence, and passes it on once it knows that it may.
func (f *QueryFilter) appendSequence(dst, src []byte) ([]byte, int) {
	p := &f.parser
	n, e := p.advance(src)
	taken := src[:n]
	if e == control {
		// It takes effect before the sequence around it does, so it can go first.
		dst, taken = append(f.closeString(dst), src[n-1]), src[:n-1]
	}
	switch f.route {
	case hold:
		f.held = append(f.held, taken...)
	case forward:
		dst = append(dst, taken...)
	}
	switch {
	case f.route != hold:
	case e == complete || e == overlong:
		dst = f.judge(dst)
	case e == abandoned || p.state != inString && p.length > maxSequenceLength:
		dst, f.held, f.route = f.closeString(dst), emptied(f.held), discard
	}
	if e >= complete {
		f.stringOpen = f.route == forward && e == complete && p.final == 0
		f.route = hold
	}
	return dst, n
}

// judge routes the held sequence, and appends what the viewer gets of it.
func (f *QueryFilter) judge(dst []byte) []byte {
	s, held := &f.parser.sequence, f.held
	f.held, f.route = emptied(f.held), forward
	if !s.withheld() {
		f.stringOpen = false
		return append(dst, held...)
	}
	dst, ok := s.appendQuietGraphics(f.closeString(dst))
	if !ok {
		f.route = discard
	}
	return s.appendRemainder(dst)
}

func (f *QueryFilter) closeString(dst []byte) []byte {
	if !f.stringOpen {
		return dst
	}
	f.stringOpen = false
	return append(dst, stringTerminator...)
}

// defuseC1 turns each C1 control in out into U+0080, which means nothing. The emulator ignores
// them all, but some terminals would let one start a query.
func (f *QueryFilter) defuseC1(out []byte) {
	for len(out) > 0 {
		if f.afterLead && isC1Tail(out[0]) {
			out[0] = 0x80
		}
		i := bytes.IndexByte(out, c1Lead)
		if f.afterLead = i >= 0; i < 0 {
			return
		}
		out = out[i+1:]
	}
}

func isC1Tail(b byte) bool { return 0x80 <= b && b < 0xa0 }
