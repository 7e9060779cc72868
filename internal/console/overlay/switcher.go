package overlay

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/sahilm/fuzzy"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

// listTop is the row of the first entry, under the filter and the heading.
const listTop = 2

// needFilter, typed first, leaves only the sessions that need someone.
const needFilter = "!"

// leastForNeed is the narrowest room worth giving to a mark's message.
const leastForNeed = 36

var switcherHeading = []string{"NAME", "STATUS", "PROGRAM", "ACTIVE", "VIEWERS", "DIRECTORY"}

// An Entry is a session in the switcher. The one with no ID stands for a new session.
type Entry struct {
	ID, Name, Status, Program, Active, Dir string
	Need                                   string // why it needs someone, if it does
	Viewers                                int
}

func (e Entry) cells() []string {
	return []string{e.Name, e.Status, e.Program, e.Active, strconv.Itoa(e.Viewers), e.Dir}
}

// An Action is what a key asks of the switcher's selection.
type Action int

// The actions.
const (
	None Action = iota
	Open
	Rename
	Close
	Cancel
)

// A Switcher is a list of sessions to choose from, which typing narrows.
type Switcher struct {
	filter    Field
	mayChange bool
	all       []Entry
	shown     []Entry
	selected  string
	top       int // the first entry in sight
}

// NewSwitcher starts on the selected session. With mayChange, it offers to start, rename and close sessions.
func NewSwitcher(selected string, mayChange bool) *Switcher {
	return &Switcher{filter: Field{Label: "Session: "}, mayChange: mayChange, selected: selected}
}

// Narrow starts the filter with text, as if it had been typed.
func (s *Switcher) Narrow(text string) { s.filter.Text = text }

// SetEntries keeps the selection on its session, or if that has gone, in its place.
func (s *Switcher) SetEntries(all []Entry) {
	place := s.index()
	s.all = all
	if s.narrow(); s.index() < 0 {
		s.choose(min(place, len(s.all)-1))
	}
}

func (s *Switcher) narrow() {
	s.shown = slices.Clone(s.all)
	words, onlyInNeed := strings.CutPrefix(s.filter.Text, needFilter)
	if onlyInNeed {
		s.shown = slices.DeleteFunc(s.shown, func(e Entry) bool { return e.Need == "" })
	}
	if words = strings.TrimSpace(words); words != "" {
		s.shown = matching(s.shown, words)
	}
	if s.mayChange && !onlyInNeed {
		s.shown = append(s.shown, Entry{Name: strings.TrimSpace(s.filter.Text)})
	}
}

// matching puts a match of the name before one of the program, and that before one of the directory or id.
func matching(all []Entry, pattern string) (matches []Entry) {
	taken := make([]bool, len(all))
	for _, text := range []func(Entry) string{
		func(e Entry) string { return e.Name },
		func(e Entry) string { return e.Name + " " + e.Program },
		func(e Entry) string { return e.Name + " " + e.Program + " " + e.Dir + " " + e.ID },
	} {
		texts := make([]string, len(all))
		for i, entry := range all {
			texts[i] = text(entry)
		}
		for _, match := range fuzzy.Find(pattern, texts) {
			if !taken[match.Index] {
				taken[match.Index], matches = true, append(matches, all[match.Index])
			}
		}
	}
	return matches
}

func (s *Switcher) index() int {
	return slices.IndexFunc(s.shown, func(e Entry) bool { return e.ID == s.selected })
}

func (s *Switcher) choose(i int) {
	if len(s.shown) > 0 {
		s.selected = s.shown[max(0, min(i, len(s.shown)-1))].ID
	}
}

// Selected returns the entry that an action is for, if there is one.
func (s *Switcher) Selected() (Entry, bool) {
	if i := s.index(); i >= 0 {
		return s.shown[i], true
	}
	return Entry{}, false
}

// Press takes a key, or the mouse, for a switcher that is drawn in area.
func (s *Switcher) Press(p hotkey.Press, area image.Rectangle) Action {
	entry, some := s.Selected()
	page := s.list(area).Dy()
	steps := map[string]int{"Up": -1, "C-p": -1, "Down": 1, "C-n": 1, "Tab": 1, "PageUp": -page, "PageDown": page}
	switch {
	case Cancels(p), p.Name == "C-d":
		return Cancel
	case (p.Name == "Enter" || p.Name == "C-j") && some:
		return Open
	case p.Name == "C-r" && s.mayChange && entry.ID != "":
		return Rename
	case p.Name == "C-x" && s.mayChange && entry.ID != "":
		return Close
	case p.Name == "C-t" && s.mayChange:
		s.filter.Text = strings.TrimLeft(s.filter.Text, needFilter)
		s.narrow()
		s.selected = ""
		return Open
	case steps[p.Name] != 0:
		s.choose(s.index() + steps[p.Name])
	case p.Mouse != nil:
		return s.point(*p.Mouse, s.list(area))
	case s.filter.Press(p):
		s.narrow()
		s.choose(0)
	}
	return None
}

// point selects with the first click, and opens with the second.
func (s *Switcher) point(m vt.Mouse, list image.Rectangle) Action {
	i := s.top + m.Cell.Y - list.Min.Y
	switch {
	case !m.Clicked() || !m.Cell.In(list) || i >= len(s.shown):
		s.choose(s.index() + m.Wheel())
	case i == s.index():
		return Open
	default:
		s.choose(i)
	}
	return None
}

// list is the room for entries: what they need, up to half of the area, or all of a low one.
func (s *Switcher) list(area image.Rectangle) image.Rectangle {
	const leastForPreview = 14
	rows := min(len(s.all)+1, area.Dy()/2-listTop)
	if area.Dy() < leastForPreview {
		rows = area.Dy() - listTop - 1
	}
	return image.Rect(area.Min.X, area.Min.Y+listTop, area.Max.X, area.Min.Y+listTop+max(rows, 1)).Intersect(area)
}

// Preview is the room that Draw leaves for the selected session's screen. It may be empty.
func (s *Switcher) Preview(area image.Rectangle) image.Rectangle {
	area.Min.Y, area.Max.Y = s.list(area).Max.Y+1, area.Max.Y-1
	return area.Intersect(area)
}

// Draw fills area, but for the preview.
func (s *Switcher) Draw(c *vt.Canvas, area image.Rectangle) {
	list, selected := s.list(area), s.index()
	s.top = max(0, min(s.top, selected, len(s.shown)-list.Dy()), selected+1-list.Dy())
	visible := s.shown[s.top:min(len(s.shown), s.top+list.Dy())]
	widths := columnWidths(s.all, area.Dx())
	drawCells(c, Row(area, 1), vt.Faint, switcherHeading, widths)
	for y, entry := range visible {
		row := Row(list, y)
		if entry.ID == "" {
			c.Text(row, vt.Normal, " + new session "+entry.Name)
		} else {
			entry.draw(c, row, widths)
		}
		if s.top+y == selected {
			c.Text(row, vt.Normal, ">")
			c.Mark(row, vt.Selected)
		}
	}
	rule := Row(area, list.Max.Y-area.Min.Y)
	if entry, _ := s.Selected(); entry.Need != "" {
		rule = c.Text(c.Text(rule, vt.Faint, "─"), vt.Found, " "+entry.Need+" ")
	}
	Rule(c, rule, vt.Faint)
	keys := "Type to filter  Enter open  Esc back"
	if s.mayChange {
		keys += "  ^T new  ^R rename  ^X close"
	}
	c.Fill(Row(area, -1))
	c.Text(Row(area, -1), vt.Faint, keys)
	s.filter.Draw(c, Row(area, 0))
	s.drawNeedCount(c, Row(area, 0))
}

// drawNeedCount uses the filter's row while that is empty. The marked entries may have scrolled out of sight.
func (s *Switcher) drawNeedCount(c *vt.Canvas, row image.Rectangle) {
	count := 0
	for _, entry := range s.all {
		if entry.Need != "" {
			count++
		}
	}
	text := fmt.Sprintf(" %d need you: type %s ", count, needFilter)
	if count == 1 {
		text = strings.Replace(text, "need", "needs", 1)
	}
	if row.Min.X = row.Max.X - len(text); count > 0 && s.filter.Text == "" && row.Min.X > len(s.filter.Label) {
		c.Text(row, vt.Found, text)
	}
}

// draw gives a mark the place of the last cells: as many as make room for it, but never the name or status.
func (e Entry) draw(c *vt.Canvas, row image.Rectangle, widths []int) {
	cells := e.cells()
	if e.Need == "" {
		drawCells(c, row, vt.Normal, cells, widths)
		return
	}
	kept := len(cells) - 1
	for kept > 2 && row.Dx()-columnStart(widths, kept) < leastForNeed {
		kept--
	}
	drawCells(c, row, vt.Normal, cells[:kept], widths)
	row.Min.X += columnStart(widths, kept)
	drawCropped(c, row, vt.Found, e.Need)
}

func columnWidths(entries []Entry, cols int) []int {
	widths := make([]int, len(switcherHeading))
	for i, heading := range switcherHeading {
		widths[i] = len(heading)
	}
	for _, entry := range entries {
		for i, cell := range entry.cells() {
			widths[i] = max(widths[i], min(vt.Width(cell), cols/4))
		}
	}
	widths[len(widths)-1] = cols
	return widths
}

// columnStart leaves a cell for the selection's sign, and a gap after each column.
func columnStart(widths []int, column int) int {
	const gap = 2
	x := 1
	for _, width := range widths[:column] {
		x += width + gap
	}
	return x
}

func drawCells(c *vt.Canvas, row image.Rectangle, look vt.Look, cells []string, widths []int) {
	for i, cell := range cells {
		room := row
		room.Min.X += columnStart(widths, i)
		room.Max.X = min(row.Max.X, room.Min.X+widths[i])
		drawCropped(c, room, look, cell)
	}
}

func drawCropped(c *vt.Canvas, room image.Rectangle, look vt.Look, text string) {
	if c.Text(room, look, text); vt.Width(text) > room.Dx() && !room.Empty() {
		room.Min.X = room.Max.X - 1
		c.Text(room, look, "…")
	}
}
