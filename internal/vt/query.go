package vt

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// maxReplyBytes bounds the replies not yet taken. Queries past it go unanswered.
const maxReplyBytes = 1 << 20

// TakeReplies returns what the terminal has to say to the program since it was last called: one
// answer to each query, in order.
func (t *Terminal) TakeReplies() []byte {
	replies := t.replies
	t.replies = nil
	return replies
}

func (t *Terminal) reply(format string, args ...any) {
	if len(t.replies) < maxReplyBytes {
		t.replies = fmt.Appendf(t.replies, format, args...)
	}
}

// answer deals with a sequence that viewers never see. Many get no reply, as in other terminals.
func (t *Terminal) answer(s *sequence) {
	switch {
	case s.kind == kindCSI:
		t.answerCSI(s)
	case s.kind == kindEscape && s.opcode() == 'Z':
		t.replyIdentity()
	case s.kind == kindOSC && !s.truncated:
		number, text := s.osc()
		t.dispatchColors(number, text, s)
	case s.kind == kindDCS && !s.truncated:
		switch command, text := s.dcs(); command {
		case "$q":
			t.replySetting(text)
		case "+q":
			t.replyCapabilities(text)
		}
	}
}

// replyIdentity claims a VT220 with colour, and so no rectangles or side margins.
func (t *Terminal) replyIdentity() {
	if t.display.Sixel {
		t.reply("\x1b[?62;4;22c")
	} else {
		t.reply("\x1b[?62;22c")
	}
}

func (t *Terminal) answerCSI(s *sequence) {
	switch op, arg := s.opcode(), s.arg(0); {
	case op == 'c' && arg == 0:
		t.replyIdentity()
	case op == greater|'c' && arg == 0:
		t.reply("\x1b[>1;277;0c") // from version 277 on, vim uses SGR mouse reports
	case op == equals|'c' && arg == 0:
		t.reply("\x1bP!|00000000\x1b\\")
	case op == greater|'q' && arg == 0:
		t.reply("\x1bP>|panemux\x1b\\")
	case op == 'n' || op == private|'n':
		t.replyStatus(s.modeNumber(arg))
	case op == dollar|'p':
		t.reply("\x1b[%d;%d$y", arg, t.modeReport(s.modeNumber(arg)))
	case op == private|dollar|'p':
		t.reply("\x1b[?%d;%d$y", arg, t.modeReport(s.modeNumber(arg)))
	case op == private|'u':
		t.reply("\x1b[?%du", t.keyStack().flags(0))
	case op == private|'m' && arg == modifyOtherKeys:
		t.reply("\x1b[>%d;%dm", arg, t.modes.modifyKeys)
	case op == private|'m':
		t.reply("\x1b[>%d;0m", arg)
	case op == private|'S':
		t.replyGraphics(arg)
	case op == 'x' && arg <= 1:
		t.reply("\x1b[%d;1;1;128;128;1;0x", arg+2)
	case op == 't':
		t.replyWindow(arg)
	case op == private|'h' || op == private|'l':
		t.setModes(s)
	}
}

// replyStatus answers DSR.
func (t *Terminal) replyStatus(request modeNumber) {
	row, col := t.y-t.originRow()+1, min(t.x+1, t.cols)
	switch request {
	case 5:
		t.reply("\x1b[0n")
	case 6:
		t.reply("\x1b[%d;%dR", row, col)
	case private | 6:
		t.reply("\x1b[?%d;%dR", row, col)
	case private | 15:
		t.reply("\x1b[?13n") // no printer
	case private | 25:
		t.reply("\x1b[?21n") // user-defined keys are locked
	case private | 26:
		t.reply("\x1b[?27;1n") // a North American keyboard
	case private | 996:
		t.replyScheme()
	}
}

// modeReport returns DECRQM's answer for a mode.
func (t *Terminal) modeReport(number modeNumber) int {
	const unknown, set, reset, alwaysSet = 0, 1, 2, 3
	var on bool
	switch mode := number.mode(); {
	case mode != 0:
		on = t.modes.has(mode) == (mode&invertedModes == 0)
	case number == altScreen || number == altScreenCleared || number == altScreenSaving:
		on = t.onAlt()
	case number == schemeReports:
		on = t.palette.watched
	case number == graphemeClusters:
		return alwaysSet
	default:
		return unknown
	}
	if on {
		return set
	}
	return reset
}

// replyWindow answers XTWINOPS. Titles are never reported: they would type a program's own text.
func (t *Terminal) replyWindow(request int) {
	width, height := t.display.cell()
	switch request {
	case 11:
		t.reply("\x1b[1t")
	case 13:
		t.reply("\x1b[3;0;0t")
	case 14, 15:
		t.reply("\x1b[%d;%d;%dt", request-10, t.rows*height, t.cols*width)
	case 16:
		t.reply("\x1b[6;%d;%dt", height, width)
	case 18, 19:
		t.reply("\x1b[%d;%d;%dt", request-10, t.rows, t.cols)
	}
}

// replySetting answers DECRQSS.
func (t *Terminal) replySetting(name string) {
	var value string
	switch name {
	case "m":
		value = string(t.pen.appendUnderlineColor(t.pen.appendCodes([]byte("0"))))
	case "r":
		value = fmt.Sprintf("%d;%d", t.top+1, t.bottom+1)
	case " q":
		value = fmt.Sprint(t.modes.cursorStyle)
	case `"p`:
		value = "62;1"
	case `"q`:
		value = fmt.Sprint(min(t.pen.attrs&protected, 1))
	default:
		t.reply("\x1bP0$r\x1b\\")
		return
	}
	t.reply("\x1bP1$r%s%s\x1b\\", value, name)
}

// capabilities are what XTGETTCAP tells of: the name, and what goes beyond its terminfo entry.
var capabilities = map[string]string{
	"TN":      "xterm-256color",
	"name":    "xterm-256color",
	"Co":      "256",
	"colors":  "256",
	"RGB":     "8",
	"Tc":      "",
	"Su":      "",
	"setrgbf": "\x1b[38;2;%p1%d;%p2%d;%p3%dm",
	"setrgbb": "\x1b[48;2;%p1%d;%p2%d;%p3%dm",
	"Smulx":   "\x1b[4:%p1%dm",
	"Setulc":  "\x1b[58:2::%p1%{65536}%/%d:%p1%{256}%/%{255}%&%d:%p1%{255}%&%dm",
	"Ss":      "\x1b[%p1%d q",
	"Se":      "\x1b[0 q",
}

// replyCapabilities answers XTGETTCAP, whose names and values are in hexadecimal.
func (t *Terminal) replyCapabilities(names string) {
	for encoded := range strings.SplitSeq(names, ";") {
		name, err := hex.DecodeString(encoded)
		switch value, ok := capabilities[string(name)]; {
		case err != nil:
			t.reply("\x1bP0+r\x1b\\")
		case !ok:
			t.reply("\x1bP0+r%s\x1b\\", encoded)
		case value == "":
			t.reply("\x1bP1+r%s\x1b\\", encoded)
		default:
			t.reply("\x1bP1+r%s=%X\x1b\\", encoded, value)
		}
	}
}
