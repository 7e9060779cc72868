// Package probe asks a terminal for its colours, its size of cell and whether it shows images,
// and takes the answers out of its input.
package probe

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panemux/panemux/sessions"
)

const (
	// questions end with DA1, which every terminal answers, so that its answer ends the others.
	questions = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[16t\x1b[c"

	// Watch has the terminal report each change of its theme.
	Watch = "\x1b[?2031h"
	// Unwatch undoes Watch.
	Unwatch = "\x1b[?2031l"

	sixelAttribute = "4"

	// AnswerTime is how long after a question its answers are expected.
	AnswerTime = 2 * time.Second

	// ESC and ESC ] are keys too, and must not lag unless an answer is expected.
	keyPatience    = 10 * time.Millisecond
	answerPatience = 2 * time.Second
	doubtPatience  = 500 * time.Millisecond

	// maxAnswer is longer than whatever unfinished matches.
	maxAnswer = 128
)

var (
	answer     = regexp.MustCompile(`\x1b(?:\]1[01];[^\x00-\x1f]{0,64}(?:\x07|\x1b\\)|\[6;\d+;\d+t|\[\?[\d;]*c|\[\?997;\d+n)`)
	unfinished = regexp.MustCompile(`\x1b(?:\](?:1(?:[01](?:;[rg:/[:xdigit:]]{0,64}\x1b?)?)?)?|\[(?:[?6][\d;]{0,96})?)?$`)
	color      = regexp.MustCompile(`^1([01]);rgba?:([[:xdigit:]]+)/([[:xdigit:]]+)/([[:xdigit:]]+)`)
)

// A Probe holds what one terminal has said. The zero value has asked nothing.
type Probe struct {
	display    sessions.Display
	foreground *[3]uint8 // until the background comes
	askedAt    time.Time
	unanswered int    // rounds of questions
	stale      bool   // the theme has changed since the last round
	partial    []byte // what may be the start of an answer
}

// Knowing returns a Probe of a terminal of which that much is known already.
func Knowing(display sessions.Display) Probe { return Probe{display: display} }

// Display returns what is known so far.
func (p *Probe) Display() sessions.Display { return p.display }

// SetColors records colours that were learnt in another way.
func (p *Probe) SetColors(colors sessions.Colors) { p.display.Colors = &colors }

// Ask returns the questions, which the caller must send.
func (p *Probe) Ask() string {
	p.askedAt, p.stale = time.Now(), false
	p.unanswered++
	return questions
}

// Asked reports whether Ask has been called.
func (p *Probe) Asked() bool { return !p.askedAt.IsZero() }

// Stale reports whether the terminal has changed its theme, and should be asked again.
func (p *Probe) Stale() bool { return p.stale }

// Expecting reports whether answers are still likely to come.
func (p *Probe) Expecting() bool { return p.unanswered > 0 && time.Since(p.askedAt) < AnswerTime }

// Read returns input less the answers, however it was split into reads.
func (p *Probe) Read(input []byte) (keys []byte) {
	if len(p.partial) == 0 && bytes.IndexByte(input, '\x1b') < 0 {
		return input
	}
	keys = answer.ReplaceAllFunc(append(p.Flush(), input...), func(text []byte) []byte {
		p.hear(string(text))
		return nil
	})
	if start := unfinished.Find(keys[max(len(keys)-maxAnswer, 0):]); start != nil {
		keys, p.partial = keys[:len(keys)-len(start)], bytes.Clone(start)
	}
	return keys
}

// Patience is how long to wait for more input before calling Flush; zero means for ever.
func (p *Probe) Patience() time.Duration {
	mayBeKey := len(p.partial) == 1 || string(p.partial) == "\x1b]"
	switch {
	case len(p.partial) == 0:
		return 0
	case mayBeKey && !p.Expecting():
		return keyPatience
	case mayBeKey || p.unanswered == 0:
		return doubtPatience
	}
	return answerPatience
}

// Flush gives up waiting for the rest of an answer, and returns its start as keys.
func (p *Probe) Flush() (keys []byte) {
	keys, p.partial = p.partial, nil
	return keys
}

func (p *Probe) hear(text string) {
	body := text[len("\x1b[") : len(text)-1]
	switch params := strings.Split(body, ";"); text[len(text)-1] {
	case 'c':
		p.unanswered = max(p.unanswered-1, 0)
		// The first parameter is the model, and on a VT100 the second means something else.
		p.display.Sixel = params[0] != "?1" && slices.Contains(params[1:], sixelAttribute)
	case 'n':
		p.stale = true
	case 't':
		p.display.CellHeight, _ = strconv.Atoi(params[1]) // The session bounds them.
		p.display.CellWidth, _ = strconv.Atoi(params[2])
	default:
		p.hearColor(body)
	}
}

func (p *Probe) hearColor(body string) {
	parts := color.FindStringSubmatch(body)
	if parts == nil {
		return
	}
	var c [3]uint8
	for i, digits := range parts[2:] {
		_, _ = hex.Decode(c[i:], []byte(digits + digits)[:2]) // The pattern has checked the digits.
	}
	if parts[1] == "0" {
		p.foreground = &c
		return
	}
	colors := sessions.Colors{Foreground: [3]uint8{^c[0], ^c[1], ^c[2]}, Background: c} // Some tell only the background.
	if p.foreground != nil {
		colors.Foreground = *p.foreground
	}
	p.SetColors(colors)
}
