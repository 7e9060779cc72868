package console

import (
	"image"
	"slices"

	"github.com/panemux/panemux/internal/console/overlay"
	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/internal/vt"
	"github.com/panemux/panemux/sessions"
)

// A scene is all that a desk shows. Composing it does no I/O.
type scene struct {
	size     sessions.Size
	display  sessions.Display
	sessions []sessions.Info // oldest first
	marked   []sessions.Info // but for the focus, in the order of their need
	places   []layout.Tree
	tree     layout.Tree // the place of the focus
	focus    string      // only the keyboard changes it
	zoomed   map[string]bool
	plan     layout.Plan
	panes    map[string]*pane
	refused  map[string]error // why a session has no pane
	viewers  [][2]string      // the session and id of each of our own, lately

	switcher *overlay.Switcher
	preview  *pane
	prompt   *prompt
	help     []string
	notice   string
	hint     string
	needHint string // how to go to a marked session
}

func areaOf(size sessions.Size) image.Rectangle { return image.Rect(0, 0, size.Cols, size.Rows) }

func sizeOf(area image.Rectangle) sessions.Size {
	return sessions.Size{Cols: area.Dx(), Rows: area.Dy()}
}

// paneRoom is a terminal less its status line.
func paneRoom(size sessions.Size) image.Rectangle {
	return image.Rect(0, 0, size.Cols, max(size.Rows-1, 1))
}

func (s *scene) session(id string) (session sessions.Info, listed bool) {
	if i := slices.IndexFunc(s.sessions, func(other sessions.Info) bool { return other.ID == id }); i >= 0 {
		return s.sessions[i], true
	}
	return session, false
}

func (s *scene) remember(session sessions.Info) {
	if i := slices.IndexFunc(s.sessions, func(other sessions.Info) bool { return other.ID == session.ID }); i >= 0 {
		s.sessions[i] = session
	} else {
		s.sessions = append(s.sessions, session)
	}
}

func (s *scene) forget(id string) {
	s.sessions = slices.DeleteFunc(s.sessions, func(other sessions.Info) bool { return other.ID == id })
}

// covered reports whether keys go to something of ours.
func (s *scene) covered() bool {
	return s.switcher != nil || s.prompt != nil || s.help != nil || s.copying(s.focus)
}

func (s *scene) copying(id string) bool { return s.panes[id] != nil && s.panes[id].copying != nil }

// hasField reports whether keys go to a line of ours that takes any text.
func (s *scene) hasField() bool {
	switch {
	case s.help != nil:
		return false
	case s.prompt != nil:
		return !s.prompt.yesOrNo
	}
	return s.switcher != nil || s.copying(s.focus) && s.panes[s.focus].copying.Searching()
}

// replan works out where the panes are. One that is shown by itself has its title row off the screen.
func (s *scene) replan() {
	room := paneRoom(s.size)
	plan, fits := s.tree.Arrange(room)
	switch {
	case s.focus == "":
		s.plan = layout.Plan{}
		return
	case !s.tree.IsSplit():
		room = areaOf(s.size)
	case fits && !s.zoomed[s.focus]:
		s.plan = plan
		return
	}
	room.Min.Y--
	s.plan = layout.Plan{Panes: []layout.Pane{{Session: s.focus, Frame: room}}}
}

func (s *scene) compose(c *vt.Canvas) {
	c.Clear(s.size.Cols, s.size.Rows)
	lastRow := overlay.Row(c.Bounds(), -1)
	session, listed := s.session(s.focus)
	switch {
	case s.help != nil:
		for y, line := range s.help {
			c.Text(overlay.Row(c.Bounds().Add(image.Pt(1, 0)), y), vt.Normal, line)
		}
		c.Mark(overlay.Row(c.Bounds(), 0), vt.Selected)
	case s.switcher != nil:
		if s.switcher.Draw(c, c.Bounds()); s.preview != nil {
			c.Screen(s.switcher.Preview(c.Bounds()), s.preview.screen)
		}
	default:
		s.drawPanes(c)
		switch {
		case s.tree.IsSplit():
			s.drawStatus(c)
		case s.covered():
		case session.Offline:
			drawBar(c, lastRow, "Host "+session.Host+" is offline; this goes on when it is back. "+s.hint)
		case listed && session.State == sessions.Exited:
			drawBar(c, lastRow, exitNotice(session)+". Enter runs it again. "+s.hint)
		}
	}
	if s.prompt != nil {
		s.prompt.Draw(c, lastRow)
	} else if s.notice != "" {
		drawBar(c, lastRow, s.notice)
	}
}

func drawBar(c *vt.Canvas, row image.Rectangle, text string) {
	c.Fill(row)
	c.Text(row, vt.Normal, " "+text)
	c.Mark(row, vt.Selected)
}

func (s *scene) drawPanes(c *vt.Canvas) {
	s.drawBorders(c)
	for _, place := range s.plan.Panes {
		s.drawTitle(c, place)
		if place.Session != s.focus {
			s.drawPane(c, place)
		}
	}
	// The focus comes last, so that the cursor is its own.
	c.HideCursor()
	s.drawPane(c, s.plan.Pane(s.focus))
}

func (s *scene) drawPane(c *vt.Canvas, place layout.Pane) {
	session, _ := s.session(place.Session)
	switch p, area := s.panes[place.Session], place.Content(); {
	case p == nil && s.refused[place.Session] != nil:
		c.Text(area, vt.Faint, s.refused[place.Session].Error())
	case p == nil:
	case p.copying != nil:
		p.copying.Draw(c, area)
	default:
		if c.Screen(area, p.screen); place.Session == s.focus && session.State == sessions.Running && s.prompt == nil {
			c.Follow(p.screen, area)
		}
	}
}

func (s *scene) drawTitle(c *vt.Canvas, place layout.Pane) {
	session, _ := s.session(place.Session)
	rule, name := vt.Faint, vt.Normal
	if place.Session == s.focus {
		rule, name = vt.Accent, vt.Selected
	}
	row := c.Text(overlay.Row(place.Frame, 0), rule, "─")
	title, detail, look := shortName(session), program(session), rule
	const spaces = 4
	switch {
	case session.Offline:
		detail, look = state(session), vt.Alarm
	case session.State == sessions.Exited:
		if detail, look = howItExited(session), vt.Alarm; vt.Width(title+detail)+spaces > row.Dx() {
			detail = state(session)
			title = crop(title, max(row.Dx()-len(detail)-spaces, 1))
		}
	case s.isMarked(session.ID):
		title = crop(title, max(row.Dx()/2-spaces, 1))
		detail, look = crop(needSign+" "+quote.Printable(need(session)), max(row.Dx()-vt.Width(title)-spaces, 1)), vt.Found
	}
	row = c.Text(row, name, " "+title+" ")
	overlay.Rule(c, c.Text(row, look, " "+detail+" "), rule)
}

// drawBorders joins each border to the title rows that meet it.
func (s *scene) drawBorders(c *vt.Canvas) {
	joints := map[[3]bool]string{ // by whether a line comes from above, from the left and from the right
		{true, false, false}: "│", {true, true, false}: "┤", {true, false, true}: "├", {true, true, true}: "┼", {false, true, true}: "┬",
	}
	isTitle := func(cell image.Point) bool { return cell.In(overlay.Row(s.plan.PaneAt(cell).Frame, 0)) }
	for _, divider := range s.plan.Dividers {
		for y := 0; divider.Split == layout.Row && y < divider.Line.Dy(); y++ {
			area := overlay.Row(divider.Line, y)
			above := area.Min.Y > 0 && s.plan.PaneAt(area.Min.Sub(image.Pt(0, 1))).Session == ""
			c.Text(area, vt.Faint, joints[[3]bool{above, isTitle(area.Min.Sub(image.Pt(1, 0))), isTitle(area.Min.Add(image.Pt(1, 0)))}])
		}
	}
}

// own notes a viewer as ours. The list of sessions may still have it after it has left.
func (s *scene) own(v service.Viewer) {
	const most = 16 * layout.MaxPanes
	if ours := [2]string{v.ID(), v.Info().ID}; !slices.Contains(s.viewers, ours) {
		s.viewers = append(s.viewers[max(0, len(s.viewers)-most):], ours)
	}
}

// entries are the sessions as the switcher lists them, the marked ones first. Its viewers are the other people's.
func (s *scene) entries() []overlay.Entry {
	entries := make([]overlay.Entry, len(s.sessions))
	for i, session := range slices.SortedStableFunc(slices.Values(s.sessions), byNeed) {
		entry := overlay.Entry{
			ID: session.ID, Name: shortName(session), Status: session.Status, Need: needBesideStatus(session),
			Program: program(session), Active: Ago(session.LastActivity), Dir: session.Dir,
		}
		if !isLive(session) {
			entry.Status = state(session)
		}
		for _, viewer := range session.Viewers {
			if !slices.Contains(s.viewers, [2]string{session.ID, viewer.ID}) {
				entry.Viewers++
			}
		}
		entries[i] = entry
	}
	return entries
}
