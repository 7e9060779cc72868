package sessions

import (
	"fmt"
	"strings"

	"github.com/panemux/panemux/internal/vt"
)

// positionHeading starts the text of a Position; the 1 is the format's version.
const positionHeading = "1:%d:%dx%d"

// A Position says what a viewer's terminal shows, beyond its offset: how much history it has,
// which modes are set, and whether raw output can go on from there.
type Position struct {
	epoch  int // as Viewer.epoch
	size   Size
	screen vt.Position
}

// String returns the text that ViewerOptions.Position takes.
func (p Position) String() string {
	screen, _ := p.screen.MarshalText() // It cannot fail.
	return fmt.Sprintf(positionHeading+"/%s", p.epoch, p.size.Cols, p.size.Rows, screen)
}

// MarshalText makes a Position a string in JSON.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what MarshalText wrote, perhaps on another machine.
func (p *Position) UnmarshalText(text []byte) (err error) {
	*p, err = parsePosition(string(text))
	return err
}

func parsePosition(text string) (p Position, err error) {
	heading, screen, _ := strings.Cut(text, "/")
	_, err = fmt.Sscanf(heading, positionHeading, &p.epoch, &p.size.Cols, &p.size.Rows)
	if err != nil || p.size.Validate() != nil || p.screen.UnmarshalText([]byte(screen)) != nil {
		return Position{}, fmt.Errorf("position %.100q is not from an offset event", text)
	}
	return p, nil
}

// Goodbye returns the bytes that undo every mode on a terminal at position, for a client
// whose server is not there to send them.
func Goodbye(position string) []byte {
	p, err := parsePosition(position)
	if err != nil {
		return nil
	}
	return p.painter().Leave(nil)
}

func (p Position) painter() *vt.Painter {
	painter := vt.NewPainter(p.size.Cols, p.size.Rows)
	painter.Followed(p.screen)
	return painter
}

// resumeLocked places a new viewer where an earlier one stopped.
func (v *Viewer) resumeLocked(since int64, text string) error {
	s := v.session
	since = s.survivingLocked(since)
	if err := s.checkOffsetLocked(since); err != nil {
		return err
	}
	// With an offset alone, the viewer is taken at its word: it has shown the raw output so far.
	position := Position{epoch: s.facts.Epoch, size: v.size, screen: s.settled.position}
	if text != "" {
		var err error
		if position, err = parsePosition(text); err != nil {
			return err
		}
		v.planRerunLocked(since, &position)
	} else if !v.options.Exact && !v.planRerunLocked(since, nil) && !v.canReplayLocked(since) {
		return nil // Nothing is known of its history, so it is painted afresh.
	}

	v.reader.offset, v.greeted, v.painted = since, true, -1
	v.painter = position.painter()
	if position.size != v.size {
		v.painter.Resize(v.size.Cols, v.size.Rows)
	} else if v.size == s.facts.Size {
		v.epoch = position.epoch
	}
	return nil
}

func (v *Viewer) canReplayLocked(since int64) bool {
	s := v.session
	return v.size == s.facts.Size && since >= max(s.facts.EpochStart, s.journal.Start(), s.journal.End()-burstLimit)
}
