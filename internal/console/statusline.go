package console

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/console/overlay"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions"
)

// maxTabWidth is the most of the status line that one place takes.
const maxTabWidth = 28

// A tab is a place's part of the status line.
type tab struct {
	place  layout.Tree
	text   string
	marked bool
	area   image.Rectangle
}

// tabs leaves out as many of the first places as keeps the focus's in sight.
func (s *scene) tabs() (tabs []tab) {
	if !s.hasStatusLine() {
		return nil
	}
	here := slices.IndexFunc(s.places, func(place layout.Tree) bool { return place.Has(s.focus) })
	row := s.roomForTabs()
	first := max(0, here+1-max(row.Dx()/maxTabWidth, 1))
	for i := first; i < len(s.places) && !row.Empty(); i++ {
		var names []string
		for _, id := range s.places[i].Sessions() {
			session, _ := s.session(id)
			name := cmp.Or(quote.Printable(session.Name), program(session))
			if session.Host != "" {
				name = session.Host + "/" + name
			}
			names = append(names, name)
		}
		number, marked := fmt.Sprint(i+1), slices.ContainsFunc(s.places[i].Sessions(), s.isMarked)
		if marked {
			number += needSign
		}
		text := fmt.Sprintf(" %s %s ", number, crop(strings.Join(names, "|"), maxTabWidth-len(" 999  ")))
		area := row
		area.Max.X = min(row.Max.X, row.Min.X+vt.Width(text))
		tabs, row.Min.X = append(tabs, tab{s.places[i], text, marked, area}), area.Max.X
	}
	return tabs
}

func (s *scene) drawStatus(c *vt.Canvas) {
	call, area := s.call()
	c.Text(area, vt.Found, call)
	row := s.roomForTabs()
	for _, tab := range s.tabs() {
		look := vt.Normal
		if tab.place.Has(s.focus) {
			look = vt.Selected
		} else if tab.marked {
			look = vt.Found
		}
		c.Text(tab.area, look, tab.text)
		row.Min.X = tab.area.Max.X
	}
	note, look := s.hint, vt.Faint
	if session, _ := s.session(s.focus); len(s.plan.Panes) == 1 {
		note, look = fmt.Sprintf("%s, 1 of %d panes", shortName(session), len(s.tree.Sessions())), vt.Accent
	}
	if room := row.Dx() - vt.Width(note) - 1; s.size.Rows > 1 && (room > 0 || len(s.plan.Panes) == 1) {
		row.Min.X = max(0, row.Min.X+room-1)
		c.Text(row, look, " "+note+" ")
	}
}

func (s *scene) hasStatusLine() bool { return s.tree.IsSplit() && s.size.Rows > 1 }

// call is the end of the status line, which says who needs the caller, in sight or not. It takes at most a third of the row.
func (s *scene) call() (text string, area image.Rectangle) {
	if len(s.marked) == 0 || !s.hasStatusLine() {
		return "", area
	}
	first := crop(shortName(s.marked[0]), maxTabWidth/2)
	long, short := first+" needs you", first
	if others := len(s.marked) - 1; others > 0 {
		long, short = fmt.Sprintf("%s and %d more need you", first, others), fmt.Sprintf("%s +%d", first, others)
	}
	for _, words := range []string{long + s.needHint, short + s.needHint, long, short, fmt.Sprint(len(s.marked))} {
		if text = " " + needSign + " " + words + " "; vt.Width(text) <= s.size.Cols/3 {
			break
		}
	}
	area = overlay.Row(areaOf(s.size), -1)
	area.Min.X = max(0, area.Max.X-vt.Width(text))
	return text, area
}

// roomForTabs is the status line less the call.
func (s *scene) roomForTabs() image.Rectangle {
	_, call := s.call()
	row := overlay.Row(areaOf(s.size), -1)
	row.Max.X -= call.Dx()
	return row
}

func (s *scene) isMarked(id string) bool {
	return slices.ContainsFunc(s.marked, func(session sessions.Info) bool { return session.ID == id })
}
