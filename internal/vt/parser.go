package vt

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	stringTerminator = "\x1b\\"
)

const (
	maxParams         = 48   // later parameters are ignored
	maxSequenceLength = 1024 // a longer ESC or CSI sequence is ignored
	maxStringLength   = 8192 // a longer OSC, DCS or APC string has no effect on the emulator
	keptBuffer        = 256  // a buffer that grew past this is let go once it has been used
)

// The kinds of sequence, named by the byte that follows ESC.
const (
	kindEscape = 0
	kindCSI    = '['
	kindOSC    = ']'
	kindDCS    = 'P'
	kindAPC    = '_'
	kindPM     = '^'
	kindSOS    = 'X'
)

// A sequence is one parsed escape sequence or control string.
type sequence struct {
	kind                        byte
	prefix, intermediate, final byte
	count                       int
	colons                      uint64 // bit i is set if parameter i follows a colon
	params                      [maxParams + 1]uint16

	data      []byte // of a string, less control characters
	truncated bool
}

// An opcode identifies an ESC or CSI sequence by its prefix, intermediate and final bytes.
type opcode uint32

// Added to a final byte, these make the opcodes of sequences with a prefix or an intermediate.
const (
	private = '?' << 16
	greater = '>' << 16
	less    = '<' << 16
	equals  = '=' << 16

	space      = ' ' << 8
	bang       = '!' << 8
	quote      = '"' << 8
	hash       = '#' << 8
	dollar     = '$' << 8
	percent    = '%' << 8
	ampersand  = '&' << 8
	apostrophe = '\'' << 8
	star       = '*' << 8
	plus       = '+' << 8
)

func (s *sequence) opcode() opcode {
	return opcode(s.prefix)<<16 | opcode(s.intermediate)<<8 | opcode(s.final)
}

func (s *sequence) args() []uint16 { return s.params[:min(s.count, maxParams)] }

// arg returns parameter i, or 0 if it was left out.
func (s *sequence) arg(i int) int {
	if i >= s.count {
		return 0
	}
	return int(s.params[i])
}

// amount returns parameter i as a count or a coordinate, for which 0 means 1.
func (s *sequence) amount(i int) int { return max(s.arg(i), 1) }

// terminator returns how the reply to a string should end: the way the string did.
func (s *sequence) terminator() string {
	if s.final == bel {
		return "\a"
	}
	return stringTerminator
}

type parserState uint8

const (
	ground parserState = iota
	inEscape
	inCSI
	inString
)

// An event is why the parser stopped.
type event uint8

const (
	needMore  event = iota // the input ran out
	control                // the last byte taken is a control character inside the sequence
	overlong               // the string has just passed its limit
	complete               // the sequence is ready
	abandoned              // the sequence was malformed or cut short, and means nothing
)

// parser reads escape sequences for the emulator, the QueryFilter and Plain alike, so that all
// three agree on where each begins and ends. Its caller deals with the text between them.
type parser struct {
	sequence
	state       parserState
	length      int // bytes taken since the sequence's ESC
	limit       int // on the length of this string
	malformed   bool
	interrupted bool // by a control event
}

// advance takes bytes of one sequence from src, which in the ground state must start with ESC.
//
// A string ends at BEL, if it is an OSC, or before an ESC. Its terminator, ESC \, is thus a
// sequence of its own.
func (p *parser) advance(src []byte) (n int, e event) {
	if p.state == ground {
		if n = p.readPlainCSI(src); n > 0 {
			return n, complete
		}
		p.state, p.length, p.malformed, p.interrupted = inEscape, 1, false, false
		p.kind, p.prefix, p.intermediate, p.final = kindEscape, 0, 0, 0
		n = 1
	}
	for n < len(src) && e == needMore {
		var taken int
		switch p.state {
		case inCSI:
			taken, e = p.readCSI(src[n:])
		case inString:
			taken, e = p.readString(src[n:])
		default:
			taken, e = p.readEscape(src[n])
		}
		n += taken
		p.length += taken
	}
	if e == complete && p.state != inString && (p.malformed || p.length > maxSequenceLength) {
		e = abandoned
	}
	if e >= complete {
		p.state = ground
	}
	return n, e
}

// readPlainCSI is a short cut through advance for what most sequences are: a CSI, whole in src,
// with nothing but numbers before its final byte. It returns its length, or 0 for anything else.
func (p *parser) readPlainCSI(src []byte) int {
	if len(src) < 3 || src[1] != kindCSI {
		return 0
	}
	count, value := 0, 0
	for i, b := range src[2:min(len(src), maxParams)] {
		switch {
		case b-'0' <= 9:
			value = min(value*10+int(b-'0'), math.MaxUint16)
		case b == ';':
			p.params[count] = uint16(value)
			count, value = count+1, 0
		case '@' <= b && b < del:
			p.params[count] = uint16(value)
			p.kind, p.prefix, p.intermediate, p.final = kindCSI, 0, 0, b
			p.count, p.colons = count+min(i, 1), 0
			return i + 3
		default:
			return 0
		}
	}
	return 0
}

func (p *parser) readEscape(b byte) (int, event) {
	if p.intermediate != 0 {
		return p.readTail(b)
	}
	switch b {
	case kindCSI:
		p.state, p.kind = inCSI, b
		p.count, p.colons, p.params[0] = 0, 0, 0
	case kindOSC, kindDCS, kindAPC, kindPM, kindSOS:
		p.state, p.kind = inString, b
		p.data, p.truncated, p.limit = emptied(p.data), false, maxStringLength
	default:
		return p.readTail(b)
	}
	return 1, needMore
}

func (p *parser) readCSI(src []byte) (int, event) {
	for i, b := range src {
		switch {
		case b < '0' || b > '?':
			n, e := p.readTail(b)
			return i + n, e
		case p.intermediate != 0:
			p.malformed = true
		case b <= '9':
			p.count = max(p.count, 1)
			param := &p.params[p.count-1]
			*param = uint16(min(int(*param)*10+int(b-'0'), math.MaxUint16))
		case b <= ';':
			next := clamp(p.count, 1, maxParams) // the last slot soaks up the excess
			p.params[next], p.count = 0, next+1
			if b == ':' {
				p.colons |= 1 << next
			}
		case p.count == 0 && p.prefix == 0:
			p.prefix = b
		default:
			p.malformed = true
		}
	}
	return len(src), needMore
}

// readTail takes any byte of an ESC or CSI sequence other than a parameter.
func (p *parser) readTail(b byte) (int, event) {
	switch {
	case '0' <= b && b < del:
		p.final = b
		return 1, complete
	case b == esc || b == can || b == sub || b > del:
		return 0, abandoned
	case b < ' ':
		p.interrupted = true
		return 1, control
	case b != del:
		p.malformed = p.malformed || p.intermediate != 0
		p.intermediate = b
	}
	return 1, needMore
}

func (p *parser) readString(src []byte) (int, event) {
	for i, b := range src {
		switch {
		case b == esc:
			return i, complete
		case b == bel && p.kind == kindOSC:
			p.final = bel
			return i + 1, complete
		case b == can || b == sub:
			return i, abandoned
		case p.truncated:
			continue
		case b >= ' ' && b != del:
			p.data = append(p.data, b)
		}
		if p.length+i >= p.limit {
			p.truncated = true
			return i + 1, overlong
		}
	}
	return len(src), needMore
}

// extend goes on keeping a string that has just become overlong, until its length is limit.
func (p *parser) extend(limit int) { p.truncated, p.limit = p.limit >= limit, limit }

// emptied returns buf for reuse, unless it has grown too large for an idle terminal to keep.
func emptied(buf []byte) []byte {
	if cap(buf) > keptBuffer {
		return nil
	}
	return buf[:0]
}

// printablePrefix returns how many bytes at the start of p are printable ASCII.
func printablePrefix(p []byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; len(p)-n >= 8; n += 8 {
		// A byte's high bit ends up set if it is under a space or over a tilde. Carries only
		// disturb the bytes after the first such one.
		word := binary.LittleEndian.Uint64(p[n:])
		if stops := ((word - ones*' ') | (word + ones) | word) & highBits; stops != 0 {
			return n + bits.TrailingZeros64(stops)/8
		}
	}
	for n < len(p) && ' ' <= p[n] && p[n] < del {
		n++
	}
	return n
}
