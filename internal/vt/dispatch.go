package vt

// parse takes bytes of an escape sequence, acts on it if it is whole, and returns their number.
func (t *Terminal) parse(p []byte) int {
	n, e := t.parser.advance(p)
	switch e {
	case control:
		t.execute(p[n-1])
	case complete:
		if t.dispatch(&t.parser.sequence); t.transcriber != nil && t.parser.kind == kindOSC {
			t.transcriber.noteString(&t.parser, len(p)-n)
		}
		t.parser.data = emptied(t.parser.data)
	case overlong:
		if t.parser.isClipboard() {
			t.parser.extend(maxClipboardLength)
		}
	}
	return n
}

func (t *Terminal) dispatch(s *sequence) {
	if s.kind == kindCSI && s.opcode() == 'm' {
		t.setRendition(s)
		return
	}
	if s.withheld() {
		if t.answer(s); len(s.appendRemainder(nil)) > 0 {
			t.cluster = 0 // only what viewers see may end a cluster
		}
		return
	}
	last := t.cluster
	t.cluster = 0
	switch {
	case s.kind == kindCSI && s.opcode() == 'b':
		t.repeat(s.amount(0), last)
	case s.kind == kindCSI:
		t.dispatchCSI(s)
	case s.kind == kindEscape:
		t.dispatchEscape(s)
	case s.kind == kindOSC && !s.truncated:
		t.dispatchOSC(s)
	case s.kind == kindDCS && t.display.Sixel:
		t.passImage(s)
	}
}

func (t *Terminal) setRendition(s *sequence) {
	protection := t.pen.attrs & protected
	t.pen.apply(s)
	t.pen.attrs |= protection
	t.cluster = 0
}

// execute acts on a C0 control character.
func (t *Terminal) execute(b byte) {
	t.cluster = 0
	switch b {
	case '\r':
		t.x = 0
	case '\n', '\v', '\f':
		if t.modes.has(modeNewline) {
			t.x = 0
		}
		t.index()
	case '\b':
		t.backspace()
	case '\t':
		t.tabForward(1)
	case bel:
		t.notify(Notice{Bell: true})
		t.signals.add("\a", "\a")
	case 0x0e: // SO
		t.charsets.active = 1
	case 0x0f: // SI
		t.charsets.active = 0
	}
}

func (t *Terminal) dispatchEscape(s *sequence) {
	if '(' <= s.intermediate && s.intermediate <= '+' {
		t.charsets.designate(s.intermediate-'(', s.final)
		return
	}
	switch s.opcode() {
	case '7': // DECSC
		t.saveCursor()
	case '8': // DECRC
		t.restoreCursor()
	case 'D': // IND
		t.index()
	case 'E': // NEL
		t.x = 0
		t.index()
	case 'H': // HTS
		t.setTab(true)
	case 'M': // RI
		t.reverseIndex()
	case 'c': // RIS
		t.keepScreen()
		t.reset()
	case 'n': // LS2
		t.charsets.active = 2
	case 'o': // LS3
		t.charsets.active = 3
	case '=': // DECKPAM
		t.modes.set(modeKeypad, true)
	case '>': // DECKPNM
		t.modes.set(modeKeypad, false)
	case hash | '8': // DECALN
		t.alignmentPattern()
	}
}

func (t *Terminal) dispatchCSI(s *sequence) {
	if !t.dispatchMovement(s) && !t.dispatchEdit(s) {
		t.dispatchSetting(s)
	}
}

func (t *Terminal) dispatchMovement(s *sequence) bool {
	n, x := s.amount(0), min(t.x, t.cols-1)
	switch s.opcode() {
	case 'H', 'f': // CUP, HVP
		t.moveTo(s.amount(1)-1, t.originRow()+n-1)
	case 'A': // CUU
		t.moveTo(x, t.rowAbove(n))
	case 'B': // CUD
		t.moveTo(x, t.rowBelow(n))
	case 'C', 'a': // CUF, HPR
		t.moveTo(x+n, t.y)
	case 'D': // CUB
		t.moveTo(x-n, t.y)
	case 'E': // CNL
		t.moveTo(0, t.rowBelow(n))
	case 'F': // CPL
		t.moveTo(0, t.rowAbove(n))
	case 'G', '`': // CHA, HPA
		t.moveTo(n-1, t.y)
	case 'd': // VPA
		t.moveTo(x, t.originRow()+n-1)
	case 'e': // VPR
		t.moveTo(x, t.y+n)
	case 'I': // CHT
		t.tabForward(n)
	case 'Z': // CBT
		t.tabBackward(n)
	case 's': // SCOSC
		t.saveCursor()
	case 'u': // SCORC
		t.restoreCursor()
	default:
		return false
	}
	return true
}

func (t *Terminal) dispatchEdit(s *sequence) bool {
	n, x := s.amount(0), min(t.x, t.cols-1)
	switch s.opcode() {
	case 'K': // EL
		t.eraseInLine(s.arg(0))
	case 'J': // ED
		t.eraseInDisplay(s.arg(0))
	case private | 'K': // DECSEL
		t.eraseSelectively((*Terminal).eraseInLine, s.arg(0), t.y, t.y+1)
	case private | 'J': // DECSED
		t.eraseSelectively((*Terminal).eraseInDisplay, s.arg(0), 0, t.rows)
	case 'X': // ECH
		t.x = x
		t.screen.edit(t.y).erase(x, x+n, t.cols, t.pen.bg)
	case '@': // ICH
		t.x = x
		t.screen.edit(t.y).insert(x, n, t.cols, t.pen.bg)
	case 'P': // DCH
		t.x = x
		t.screen.edit(t.y).remove(x, n, t.cols, t.pen.bg)
	case 'L': // IL
		t.shiftRows((*Terminal).scrollDown, n)
	case 'M': // DL
		t.shiftRows((*Terminal).discardUp, n)
	case 'S': // SU
		t.scrollUp(n)
	case 'T': // SD
		t.scrollDown(t.top, n)
	case space | '@': // SL
		t.shiftColumns((*row).remove, 0, n)
	case space | 'A': // SR
		t.shiftColumns((*row).insert, 0, n)
	case apostrophe | '}': // DECIC
		t.shiftColumns((*row).insert, x, n)
	case apostrophe | '~': // DECDC
		t.shiftColumns((*row).remove, x, n)
	default:
		return false
	}
	return true
}

func (t *Terminal) dispatchSetting(s *sequence) {
	switch s.opcode() {
	case 'h', 'l', private | 'h', private | 'l': // SM, RM, DECSET, DECRST
		t.setModes(s)
	case 'r': // DECSTBM
		t.setMargins(s.amount(0), s.arg(1))
	case 'g': // TBC
		t.clearTabs(s.arg(0))
	case 't': // XTWINOPS
		t.titles.stackOperation(s.arg(0), s.arg(1))
	case bang | 'p': // DECSTR
		t.softReset()
	case quote | 'q': // DECSCA
		t.pen.setProtection(s.arg(0))
	case space | 'q': // DECSCUSR
		if s.arg(0) <= maxCursorStyle {
			t.modes.cursorStyle = s.arg(0)
		}
	case greater | 'm', greater | 'n': // XTMODKEYS
		t.modes.setModifyKeys(s)
	case greater | 'u':
		t.keyStack().push(s.arg(0))
	case less | 'u':
		t.keyStack().pop(s.amount(0))
	case equals | 'u':
		t.keyStack().change(s.arg(0), s.amount(1))
	}
}
