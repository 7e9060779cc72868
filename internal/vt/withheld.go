package vt

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// withheld reports whether s is kept from viewers. It is the one definition of a query: the
// emulator replies only to sequences for which it is true, and the QueryFilter drops just those.
//
// Beside queries, it covers what would make a viewer's terminal speak unasked, change its size,
// or read later output differently from the emulator.
func (s *sequence) withheld() bool {
	switch s.kind {
	case kindCSI:
		return s.withheldCSI()
	case kindEscape:
		switch s.opcode() {
		case 'Z', // DECID
			'\\',     // ST, which the filter supplies for the strings it lets through
			'k',      // starts a string in screen and tmux only
			'6', '9', // DECBI, DECFI
			'N', 'O', // SS2, SS3
			'V', 'W', // SPA, EPA
			'l', 'm', // memory lock
			space | 'G',   // S8C1T
			percent | '@': // leaves UTF-8
			return true
		}
	case kindOSC:
		return s.withheldOSC()
	case kindDCS:
		command, _ := s.dcs()
		return slices.Contains([]string{"$q", "+q", "+Q", "+p", ""}, command) || bytes.HasPrefix(s.data, []byte("@kitty-"))
	case kindAPC:
		keys, _, ok := s.graphics()
		return ok && slices.ContainsFunc(keys, asksForGraphicsReply)
	}
	return false
}

func (s *sequence) withheldCSI() bool {
	switch s.opcode() {
	case 'c', greater | 'c', equals | 'c', // DA1, DA2, DA3
		'n', private | 'n', // DSR
		dollar | 'p', private | dollar | 'p', // DECRQM
		greater | 'q',                // XTVERSION
		private | 'u',                // kitty keyboard flags
		private | 'm', private | 'g', // XTQMODKEYS, XTQFMTKEYS
		private | 'S',          // XTSMGRAPHICS
		'x',                    // DECREQTPARM
		hash | '|', hash | 'R', // XTREPORTSGR, XTREPORTCOLORS
		dollar | 'u', dollar | 'w', ampersand | 'u', // DECRQTSR, DECRQPSR, DECRQUPSS
		quote | 'v', star | 'y', // DECRQDE, DECRQCRA
		apostrophe | 'w', apostrophe | 'z', apostrophe | '{', apostrophe | '|', // the locator
		dollar | '|', star | '|', // DECSCPP, DECSNLS
		quote | 'p',                                                                        // DECSCL
		dollar | 'r', dollar | 't', dollar | 'v', dollar | 'x', dollar | 'z', dollar | '{', // rectangles
		hash | '{', hash | '}', hash | 'p', hash | 'q', // XTPUSHSGR, XTPOPSGR
		'j', 'k', '^', plus | 'T', // HPB, VPB, another SD, kitty's unscroll
		private | 's', private | 'r', // XTSAVE, XTRESTORE
		'i', private | 'i': // printing
		return true
	case 't': // XTWINOPS
		return s.arg(0) != pushTitle && s.arg(0) != popTitle
	case private | 'h', private | 'l':
		return slices.ContainsFunc(s.args(), withheldMode)
	}
	return false
}

func withheldMode(number uint16) bool {
	switch number {
	case 2, 38, // VT52 and Tektronix emulation
		3, 40, // 132 columns
		69,               // left and right margins
		1001,             // highlight tracking, which makes xterm wait for the program
		2031, 2048, 5522, // reports of the colour scheme, the size and pastes
		9001: // Windows key events
		return true
	}
	return false
}

func (s *sequence) withheldOSC() bool {
	switch number, text := s.osc(); number {
	case 4, 5, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 50: // colours, pointer, font
		return s.truncated || strings.Contains(text, "?")
	case 52: // the clipboard
		_, content, ok := strings.Cut(text, ";")
		return !ok || strings.Contains(content, "?") || s.truncated && content == ""
	case 99: // kitty's notifications
		keys, _, ok := strings.Cut(text, ";")
		return !ok || strings.Contains(keys, "p=?") || strings.Contains(keys, "p=alive") ||
			strings.Contains(keys, "report") || strings.Contains(keys, "c=1")
	case 1337: // iTerm2
		return strings.HasPrefix(text, "Report") || strings.HasPrefix(text, "Request") || text == "Capabilities"
	case 60, 61, 62, 5113, 5522: // xterm's permissions; kitty's file transfer and clipboard
		return true
	default:
		return number < 0 || s.truncated && text == ""
	}
}

// dcs splits a DCS string into the intermediate and final bytes that name it, and the rest.
func (s *sequence) dcs() (command, text string) {
	rest := bytes.TrimLeft(s.data, "0123456789;:")
	end := 1 + bytes.IndexFunc(rest, func(r rune) bool { return r >= '@' })
	return string(rest[:end]), string(rest[end:])
}

// graphics splits a kitty graphics command into its key=value pairs and its payload.
func (s *sequence) graphics() (keys []string, payload []byte, ok bool) {
	command, ok := bytes.CutPrefix(s.data, []byte("G"))
	control, payload, _ := bytes.Cut(command, []byte(";"))
	keys = strings.Split(string(control), ",")
	if slices.Contains(keys, "q=2") && !slices.Contains(keys, "a=q") {
		return nil, nil, false // it asks for silence
	}
	return keys, payload, ok
}

// asksForGraphicsReply is true of a query, and of an image's number: those are acknowledged.
func asksForGraphicsReply(key string) bool {
	return key == "a=q" || strings.HasPrefix(key, "i=") || strings.HasPrefix(key, "I=")
}

// appendRemainder appends the part of a withheld sequence that viewers do need.
func (s *sequence) appendRemainder(dst []byte) []byte {
	switch {
	case s.kind == kindCSI && s.prefix == '?' && (s.final == 'h' || s.final == 'l'):
		for _, number := range s.args() {
			if !withheldMode(number) {
				dst = append(strconv.AppendInt(append(dst, "\x1b[?"...), int64(number), 10), s.final)
			}
		}
	case s.kind == kindOSC && !s.truncated:
		for index, spec := range colorRequests(s.osc()) {
			if validColor(spec) {
				dst = append(dst, "\x1b]"+index.address()+";"+spec+stringTerminator...)
			}
		}
	}
	return dst
}

// appendQuietGraphics appends, without its terminator, a withheld kitty graphics command changed
// so that it is not acknowledged. It reports false, and appends nothing, for any other sequence.
func (s *sequence) appendQuietGraphics(dst []byte) ([]byte, bool) {
	if s.kind != kindAPC {
		return dst, false
	}
	keys, payload, _ := s.graphics()
	if slices.Contains(keys, "a=q") || s.truncated && len(payload) == 0 {
		return dst, false
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, "q=") })
	dst = append(dst, "\x1b_G"+strings.Join(keys, ",")+",q=2;"...)
	return append(dst, payload...), true
}
