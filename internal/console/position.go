package console

import (
	"fmt"
	"strings"

	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions"
)

// A deskPosition is where a terminal that shows a desk resumes from. Its text is never that of a sessions.Position.
type deskPosition struct {
	screen  vt.Position
	covered bool // keys were going to something of ours
	beneath beneath
}

// beneath is the lone session that last wrote to a terminal's own scrollback, and its position then.
type beneath struct{ session, position string }

// MarshalText is for an offset event.
func (p deskPosition) MarshalText() ([]byte, error) {
	screen, err := p.screen.MarshalText()
	return fmt.Appendf(screen, ",%t,%s,%s", p.covered, p.beneath.session, p.beneath.position), err
}

func parseDeskPosition(text string) (p deskPosition, ok bool) {
	fields := strings.Split(text, ",")
	if len(fields) != 4 || p.screen.UnmarshalText([]byte(fields[0])) != nil {
		return p, false
	}
	p.covered, p.beneath = fields[1] == "true", beneath{fields[2], fields[3]}
	return p, true
}

func (p deskPosition) painter() *vt.Painter {
	painter := vt.NewPainter(p.screen.Size())
	painter.Followed(p.screen)
	return painter
}

// Goodbye is sessions.Goodbye for the position of any stage.
func Goodbye(position string) []byte {
	if desk, ok := parseDeskPosition(position); ok {
		return desk.painter().Leave(nil)
	}
	return sessions.Goodbye(position)
}

// Covered reports whether keys typed at a position are meant for the switcher, copy mode or a
// question. Those close when the link fails, so a client must not send such keys on its return.
func Covered(position string) bool {
	desk, _ := parseDeskPosition(position)
	return desk.covered
}
