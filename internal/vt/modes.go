package vt

// Modes are the modes that decide how input is sent to a program and when its screen is shown.
type Modes struct {
	BracketedPaste bool
	AppCursor      bool // cursor keys send SS3, not CSI
	AltScreen      bool
	Synchronized   bool // the program is in the middle of drawing a frame
}

// A KeyProtocol is how a program has asked to be sent the keys that have no code of their own.
type KeyProtocol int

// The protocols, from the least preferred.
const (
	LegacyKeys KeyProtocol = iota
	XtermKeys              // modifyOtherKeys
	KittyKeys
)

// KeyProtocol returns the protocol now in force.
func (t *Terminal) KeyProtocol() KeyProtocol {
	const disambiguate, everyKey = 1, 8
	switch {
	case t.keyStack().flags(0)&(disambiguate|everyKey) != 0:
		return KittyKeys
	case t.modes.modifyKeys > 0:
		return XtermKeys
	}
	return LegacyKeys
}

// Modes returns the modes now in force.
func (t *Terminal) Modes() Modes {
	return Modes{
		BracketedPaste: t.modes.has(modePaste),
		AppCursor:      t.modes.has(modeAppCursor),
		AltScreen:      t.onAlt(),
		Synchronized:   t.modes.has(modeSync),
	}
}

// A modeSet holds on-or-off modes, so named that all are off in a new terminal. Position tokens
// hold one, so new modes go at the end.
type modeSet uint32

const (
	modeInsert modeSet = 1 << iota
	modeNewline
	modeAppCursor
	modeReverseVideo
	modeOrigin
	modeNoWrap
	modeCursorBlink
	modeCursorHidden
	modeReverseWrap
	modeKeypad
	modeMousePress
	modeMouseClick
	modeMouseDrag
	modeMouseMotion
	modeMouseUTF8
	modeMouseURXVT
	modeMouseSGR
	modeMousePixels
	modeFocus
	modeAltScroll
	modePaste
	modeSync

	mouseTracking = modeMousePress | modeMouseClick | modeMouseDrag | modeMouseMotion
	mouseEncoding = modeMouseUTF8 | modeMouseURXVT | modeMouseSGR | modeMousePixels
	invertedModes = modeNoWrap | modeCursorHidden        // on when their number is reset
	layoutModes   = modeInsert | modeOrigin | modeNoWrap // these would disturb painting
)

// A modeNumber is a mode's number in SM and RM, plus private if it is one of DECSET's.
type modeNumber int

// modeNumbers is in the order in which modes are painted: the best mouse encoding comes last.
var modeNumbers = [...]struct {
	number modeNumber
	mode   modeSet
}{
	{4, modeInsert},
	{20, modeNewline},
	{private | 1, modeAppCursor},
	{private | 5, modeReverseVideo},
	{private | 6, modeOrigin},
	{private | 7, modeNoWrap},
	{private | 12, modeCursorBlink},
	{private | 25, modeCursorHidden},
	{private | 45, modeReverseWrap},
	{private | 66, modeKeypad},
	{private | 9, modeMousePress},
	{private | 1000, modeMouseClick},
	{private | 1002, modeMouseDrag},
	{private | 1003, modeMouseMotion},
	{private | 1005, modeMouseUTF8},
	{private | 1015, modeMouseURXVT},
	{private | 1006, modeMouseSGR},
	{private | 1016, modeMousePixels},
	{private | 1004, modeFocus},
	{private | 1007, modeAltScroll},
	{private | 2004, modePaste},
	{private | 2026, modeSync},
}

const (
	altScreen        modeNumber = private | 47
	altScreenCleared modeNumber = private | 1047
	savedCursor      modeNumber = private | 1048
	altScreenSaving  modeNumber = private | 1049
	graphemeClusters modeNumber = private | 2027
	schemeReports    modeNumber = private | 2031
)

// mode returns the mode with this number, or 0.
func (n modeNumber) mode() modeSet {
	for _, m := range &modeNumbers {
		if m.number == n {
			return m.mode
		}
	}
	return 0
}

func (s *sequence) modeNumber(arg int) modeNumber { return modeNumber(s.prefix)<<16 | modeNumber(arg) }

const (
	maxCursorStyle     = 6
	modifyOtherKeys    = 4 // XTMODKEYS's number for it
	maxModifyOtherKeys = 3
)

type modes struct {
	flags             modeSet
	cursorStyle       int
	modifyKeys        int
	mainKeys, altKeys keyStack
}

func (m *modes) has(mode modeSet) bool { return m.flags&mode != 0 }

func (m *modes) set(mode modeSet, on bool) {
	m.flags &^= mode
	if on {
		m.flags |= mode
	}
}

func (m *modes) setModifyKeys(s *sequence) {
	if s.count == 0 || s.arg(0) == modifyOtherKeys {
		m.modifyKeys = min(s.arg(1), maxModifyOtherKeys)
	}
}

func (t *Terminal) setModes(s *sequence) {
	for _, arg := range s.args() {
		t.setMode(s.modeNumber(int(arg)), s.final == 'h')
	}
}

func (t *Terminal) setMode(number modeNumber, on bool) {
	switch mode := number.mode(); {
	case mode&mouseTracking != 0:
		t.modes.set(mouseTracking, false)
		t.modes.set(mode, on)
	case mode == modeOrigin:
		t.modes.set(mode, on)
		t.moveTo(0, 0)
	case number == schemeReports:
		t.palette.watched = on
	case mode != 0:
		t.modes.set(mode, on == (mode&invertedModes == 0))
	}
	saves := number == savedCursor || number == altScreenSaving
	if saves && on {
		t.saveCursor()
	}
	if number == altScreen || number == altScreenCleared || number == altScreenSaving {
		t.switchScreen(on)
	}
	if saves && !on {
		t.restoreCursor()
	}
}

// softReset is DECSTR.
func (t *Terminal) softReset() {
	t.modes.set(layoutModes|modeAppCursor|modeKeypad|modeCursorHidden|modeReverseWrap, false)
	t.top, t.bottom = 0, t.rows-1
	t.pen, t.charsets = style{}, charsets{}
	t.screen.saved, t.screen.savedOrigin = cursor{}, false
}

// A keyStack is one screen's stack of kitty keyboard flags, packed so that a Position can hold
// it: the number of pushes in the lowest bits, then the flags in force, then those beneath.
type keyStack uint64

const (
	maxKeyDepth  = 8 // a further push drops the oldest flags
	keyDepthBits = 4
	keyFlagBits  = 5
	keyFlagMask  = 1<<keyFlagBits - 1
)

func (t *Terminal) keyStack() *keyStack {
	if t.onAlt() {
		return &t.modes.altKeys
	}
	return &t.modes.mainKeys
}

func newKeyStack(entries keyStack, depth int) keyStack {
	return entries&(1<<((depth+1)*keyFlagBits)-1)<<keyDepthBits | keyStack(depth)
}

func (k *keyStack) depth() int        { return int(*k & (1<<keyDepthBits - 1)) }
func (k *keyStack) entries() keyStack { return *k >> keyDepthBits }

// flags returns the flags that would be in force after n pops.
func (k *keyStack) flags(n int) int { return int(k.entries() >> (n * keyFlagBits) & keyFlagMask) }

func (k *keyStack) push(flags int) {
	*k = newKeyStack(k.entries()<<keyFlagBits|keyStack(flags&keyFlagMask), min(k.depth()+1, maxKeyDepth))
}

func (k *keyStack) pop(n int) {
	*k = newKeyStack(k.entries()>>(n*keyFlagBits), max(k.depth()-n, 0))
}

func (k *keyStack) change(flags, how int) {
	const add, remove = 2, 3
	switch how {
	case add:
		flags |= k.flags(0)
	case remove:
		flags = k.flags(0) &^ flags
	}
	*k = newKeyStack(k.entries()&^keyFlagMask|keyStack(flags&keyFlagMask), k.depth())
}
