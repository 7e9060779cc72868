package roster

import (
	"context"

	"github.com/panemux/panemux/sessions"
)

// A Seat is one link's right to speak for a host. Once another link has taken it, its methods do nothing.
type Seat struct {
	// Tenure ends, with the cause ErrMoved, if a later link to another hub takes the seat.
	Tenure context.Context

	roster *Roster
	entry  *entry
	moved  bool            // the host was last on another hub
	listed map[string]bool // by Add, since the last Complete
	heard  map[string]bool // those of listed that brought no new mark
}

// change does something to the seat's host, and then delivers any mark that has come of it.
func (s *Seat) change(do func(*Roster, *entry) outcome) (news bool) {
	r := s.roster
	r.mu.Lock()
	var result outcome
	if s.entry.seat == s {
		result = do(r, s.entry)
	}
	r.mu.Unlock()
	r.notice(result.marked)
	r.deliver(result.marked)
	return result.news
}

func (r *Roster) notice(marked []sessions.Info) {
	for _, session := range marked {
		if r.config.Noticed != nil {
			r.config.Noticed(session.ID)
		}
	}
}

func (r *Roster) deliver(marked []sessions.Info) {
	for _, session := range marked {
		if r.config.Marked != nil {
			r.config.Marked(session, func() bool {
				now, listed := r.Session(session.ID)
				return listed && sameMark(now.Attention, session.Attention)
			})
		}
	}
}

// An outcome is what a change has led to.
type outcome struct {
	news   bool // an event that is no mere update
	marked []sessions.Info
}

// Add takes one session of the host's whole list. Whatever has happened to it unheard becomes events.
// It reports whether any is more than an update.
func (s *Seat) Add(session sessions.Info) (news bool) {
	return s.change(func(r *Roster, e *entry) outcome {
		session, ok := Clean(e.Name, session)
		if !ok {
			return outcome{}
		}
		if s.listed == nil {
			s.listed, s.heard = map[string]bool{}, map[string]bool{}
		}
		result := r.updateLocked(e, &session)
		if e.sessions[session.ID] != nil {
			s.listed[session.ID], s.heard[session.ID] = true, result.marked == nil
		}
		return result
	})
}

// Complete ends a list: the sessions that it lacks have gone, and the host is online.
func (s *Seat) Complete() {
	var inherited []sessions.Info // Their last hub may have gone before it delivered them.
	s.change(func(r *Roster, e *entry) outcome {
		for id, session := range e.sessions {
			if !s.listed[id] {
				r.removeLocked(e, id, "")
			} else if s.moved && s.heard[id] && session.Attention != nil && e.alerts.Allow() {
				inherited = append(inherited, *session)
			}
		}
		s.listed, s.heard, s.moved = nil, nil, false
		r.setOnlineLocked(e, true)
		r.claimLocked(e)
		return outcome{}
	})
	s.roster.deliver(inherited)
}

// Apply takes one of the host's events, and reports as Add does.
func (s *Seat) Apply(event sessions.Event) (news bool) {
	if event.Type == sessions.EventRemoved && validID.MatchString(event.Successor) && s.roster.config.Replaced != nil {
		if old, listed := s.roster.Session(s.entry.Name + "/" + event.Session.ID); listed {
			s.roster.config.Replaced(old, old.Host+"/"+event.Successor)
		}
	}
	return s.change(func(r *Roster, e *entry) outcome {
		session, ok := Clean(e.Name, event.Session)
		switch {
		case !ok:
			return outcome{}
		case event.Type == sessions.EventRemoved:
			delete(s.listed, session.ID)
			r.removeLocked(e, session.ID, event.Successor)
			return outcome{news: true}
		}
		return r.happenLocked(e, sessions.Event{Type: event.Type, Session: session, Message: Text(event.Message, maxLine)})
	})
}

// happenLocked takes any event but a removal.
func (r *Roster) happenLocked(e *entry, event sessions.Event) outcome {
	session := event.Session
	result := r.updateLocked(e, &session)
	if (event.Type == sessions.EventBell || event.Type == sessions.EventNotification) && e.sessions[session.ID] != nil {
		r.publishLocked(sessions.Event{Type: event.Type, Session: e.tell(&session), Message: event.Message})
		result.news = true
	}
	return result
}

// Leave takes the host offline. One that shares its token, and says that it will not be back, is forgotten.
func (s *Seat) Leave(forGood bool) {
	s.change(func(r *Roster, e *entry) outcome {
		forgotten := e.token.Many && (forGood || e.LastSeen == nil)
		r.withdrawLocked(e, forgotten)
		r.setOnlineLocked(e, false)
		r.missLocked(e)
		if e.seat = nil; forgotten {
			r.forgetLocked(e)
		}
		return outcome{}
	})
}

// updateLocked works the events out from the change, so that each is told once, whatever the link has lost or repeated.
func (r *Roster) updateLocked(e *entry, session *sessions.Info) (result outcome) {
	old := e.sessions[session.ID]
	if !e.put(session) {
		if !e.full {
			r.config.Log.Warn("a host has more sessions than are listed", "host", e.Name, "listed", len(e.sessions))
		}
		e.full = true
		return result
	}
	told, kinds := e.tell(session), []sessions.EventType{}
	if old == nil {
		old, kinds = &sessions.Info{State: sessions.Running}, append(kinds, sessions.EventCreated)
		r.countChangedLocked()
	}
	if old.State == sessions.Running && session.State != sessions.Running {
		kinds = append(kinds, sessions.EventExited)
	}
	if session.Attention != nil && !sameMark(old.Attention, session.Attention) {
		if kinds = append(kinds, sessions.EventAttention); e.alerts.Allow() {
			result.marked = []sessions.Info{told}
		}
	}
	if result.news = len(kinds) > 0; result.news || old.Name != session.Name || !sameMark(old.Attention, session.Attention) {
		r.saver.changed()
	}
	if len(kinds) == 0 {
		kinds = append(kinds, sessions.EventUpdated)
	}
	for _, kind := range kinds {
		event := sessions.Event{Type: kind, Session: told}
		if kind == sessions.EventAttention {
			event.Message = session.Attention.Message
		}
		r.publishLocked(event)
	}
	return result
}

func (r *Roster) removeLocked(e *entry, id, successor string) {
	if e.sessions[id] == nil {
		return
	}
	event := sessions.Event{Type: sessions.EventRemoved, Session: e.tell(e.sessions[id])}
	if validID.MatchString(successor) {
		event.Successor = e.Name + "/" + successor
	}
	e.remove(id)
	r.publishLocked(event)
	r.countChangedLocked()
}

func sameMark(a, b *sessions.Attention) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Reason == b.Reason && a.Time.Equal(b.Time)
}
