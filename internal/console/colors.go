package console

import (
	"encoding/hex"
	"regexp"
	"time"

	"github.com/panemux/panemux/sessions"
)

const (
	colorQuery = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\"

	// colorReplyTime lets a terminal's reply reach the client before the client exits.
	// A later one would be typed into the user's own shell.
	colorReplyTime = 200 * time.Millisecond
)

var colorReply = regexp.MustCompile(`\x1b\]1([01]);rgba?:([[:xdigit:]]{2})[[:xdigit:]]*/([[:xdigit:]]{2})[[:xdigit:]]*/([[:xdigit:]]{2})[[:xdigit:]/]*(?:\x07|\x1b\\)`)

// A colorProbe finds out the colours of the caller's terminal, so that programs can tell
// light from dark. It belongs to the goroutine that passes keys.
type colorProbe struct {
	known   *sessions.Colors
	askedAt time.Time
	replies [2]*[3]uint8 // foreground and background
}

// probeColors asks at the first key that a person presses, when a terminal is surely there
// to answer, and returns input less the answers.
func (c *Console) probeColors(v *view, input []byte) []byte {
	p := &c.colors
	switch {
	case p.known != nil:
	case !p.askedAt.IsZero():
		return colorReply.ReplaceAllFunc(input, func(reply []byte) []byte { p.hear(v, reply); return nil })
	case len(input) == 1 && input[0] > ' ' && c.Terminal != nil && !v.Exact && !v.Info().ReadOnly && c.outputMu.TryLock():
		defer c.outputMu.Unlock()
		if c.resume.Type != "" && c.Send([]byte(colorQuery), c.resume) == nil {
			p.askedAt = time.Now()
		}
	}
	return input
}

func (p *colorProbe) hear(v *view, reply []byte) {
	parts := colorReply.FindSubmatch(reply)
	var color [3]uint8
	for i := range color {
		_, _ = hex.Decode(color[i:], parts[2+i]) // The pattern has checked the digits.
	}
	p.replies[parts[1][0]-'0'] = &color
	if foreground, background := p.replies[0], p.replies[1]; foreground != nil && background != nil {
		p.learn(v, sessions.Colors{Foreground: *foreground, Background: *background})
	}
}

func (p *colorProbe) learn(v *view, colors sessions.Colors) {
	p.known = &colors
	v.SetColors(colors)
}

// settle waits, if need be, for a question that has only just been asked.
func (p *colorProbe) settle() {
	if p.known == nil {
		time.Sleep(time.Until(p.askedAt.Add(colorReplyTime)))
	}
}
