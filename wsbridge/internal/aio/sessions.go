package aio

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	// chosenIDVariable marks a session whose name is an id that a client chose.
	// Being in the session's environment, it outlasts the server.
	chosenIDVariable = "AIO_SESSION_ID="

	activeWithin = 5 * time.Minute
)

// idOf is what this API calls the session: the id that a client chose for it, or our own.
func idOf(s *sessions.Session) string {
	if spec := s.Spec(); slices.Contains(spec.Env, chosenIDVariable+spec.Name) {
		return spec.Name
	}
	return s.ID()
}

// find returns the session with this id or name, if the caller may use it. Unlike
// a verb it takes no prefix of an id: a client's own "a" must not mean another's session.
func (a *API) find(c *Call, action keys.Action, id string) (*sessions.Session, error) {
	for _, s := range a.service.Sessions.List() {
		if id != "" && (s.ID() == id || s.Spec().Name == id) {
			return a.service.Session(c.Caller, action, s.ID())
		}
	}
	// Whoever may not use such a session does not learn whether it exists.
	return nil, cmp.Or(a.service.Authorize(c.Caller, action, id), fmt.Errorf("%w: %.100q", sessions.ErrNotFound, id))
}

// placement is the part of a request that says which session to use, and where.
type placement struct {
	ID               string `json:"id"`
	Dir              string `json:"exec_dir"`
	PreserveSymlinks bool   `json:"preserve_symlinks"`
}

// resolveDir makes Dir absolute. If it is no directory, that is an error if strict, and is otherwise ignored.
func (a *API) resolveDir(p *placement, strict bool) error {
	if p.Dir == "" {
		return nil
	}
	asked := a.files.Abs(p.Dir)
	resolved, err := a.files.RealPath(asked)
	if info, statErr := a.files.Stat(asked); err != nil || statErr != nil || !info.IsDir() {
		if p.Dir = ""; strict {
			return fmt.Errorf("exec_dir %s is not a directory", asked)
		}
		return nil
	}
	if p.Dir = resolved; p.PreserveSymlinks {
		p.Dir = asked
	}
	return nil
}

// findOrCreate makes a session if there is none of that id. A chosen id whose
// shell has exited gets a new one, since its client has no other id to turn to.
func (a *API) findOrCreate(c *Call, action keys.Action, p placement) (s *sessions.Session, created bool, err error) {
	spec := sessions.Spec{Dir: p.Dir}
	if p.ID != "" {
		a.creating.Lock()
		defer a.creating.Unlock()
		switch s, err = a.find(c, action, p.ID); {
		case errors.Is(err, sessions.ErrNotFound):
		case err != nil || !exited(s) || idOf(s) == s.ID():
			return s, false, err
		default:
			if err := a.close(c, s); err != nil {
				return nil, false, err
			}
		}
		spec.Name, spec.Env = p.ID, []string{chosenIDVariable + p.ID}
	}
	s, err = a.service.Create(c.Caller, spec)
	return s, true, err
}

func exited(s *sessions.Session) bool { return isClosed(s.Done()) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (a *API) close(c *Call, doomed ...*sessions.Session) error {
	for _, s := range doomed {
		if err := a.service.Authorize(c.Caller, keys.Manage, s.ID()); err != nil {
			return err
		}
		a.service.Record(c.Caller, "close", s.ID(), "")
	}
	return a.service.Sessions.Close(doomed...)
}

// CreateSession starts a shell, or answers with the one that has the id already.
func (a *API) CreateSession(c *Call) error {
	var req struct {
		placement
		QuietLimit *seconds `json:"no_change_timeout"`
	}
	if err := c.decode(maxShellBody, &req); err != nil {
		return err
	}
	_ = a.resolveDir(&req.placement, false) // which cannot fail unless strict
	s, created, err := a.findOrCreate(c, keys.View, req.placement)
	if err != nil {
		return err
	}
	a.setQuietLimit(s, req.QuietLimit)
	dir := s.Info().Dir
	if created {
		dir = cmp.Or(req.Dir, a.files.Home())
	}
	return c.reply(map[string]string{"session_id": cmp.Or(req.ID, idOf(s)), "working_dir": dir})
}

// UpdateSession sets how long a session's commands may be silent before Exec returns.
func (a *API) UpdateSession(c *Call) error {
	var req struct {
		ID         string   `json:"id"`
		QuietLimit *seconds `json:"no_change_timeout"`
	}
	if err := c.decode(maxShellBody, &req, "id"); err != nil {
		return err
	}
	s, err := a.find(c, c.Action, req.ID)
	if err != nil {
		return err
	}
	limit := a.setQuietLimit(s, req.QuietLimit)
	return c.reply(map[string]any{"session_id": req.ID, "no_change_timeout": limit})
}

// TerminalURL starts a shell, and answers with the address of a page that shows it.
func (a *API) TerminalURL(c *Call) error {
	s, err := a.service.Create(c.Caller, sessions.Spec{})
	if err != nil {
		return err
	}
	return c.reply(c.SiteURL + "/terminal?session_id=" + url.QueryEscape(s.ID()))
}

type sessionInfo struct {
	Dir            string    `json:"working_dir"`
	CreatedAt      time.Time `json:"created_at"`
	LastUsedAt     time.Time `json:"last_used_at"`
	AgeSeconds     int       `json:"age_seconds"`
	Status         status    `json:"status"`
	CurrentCommand string    `json:"current_command,omitempty"`
}

// ListSessions answers with every session that the caller may see, whichever door made it.
func (a *API) ListSessions(c *Call) error {
	list := map[string]sessionInfo{}
	for _, s := range a.service.Visible(c.Caller) {
		info, state := s.Info(), a.stateOf(s)
		entry := sessionInfo{
			Dir: info.Dir, CreatedAt: info.CreatedAt, LastUsedAt: info.LastActivity,
			AgeSeconds: int(time.Since(info.CreatedAt).Seconds()), Status: state.Status,
		}
		if state.Status == running {
			entry.CurrentCommand = state.Command
		}
		list[idOf(s)] = entry
	}
	return c.reply(map[string]any{"sessions": list})
}

// SessionStats counts the sessions that the caller may see.
func (a *API) SessionStats(c *Call) error {
	visible, active, limit := a.service.Visible(c.Caller), 0, a.service.Sessions.MaxSessions()
	for _, s := range visible {
		if time.Since(s.Info().LastActivity) < activeWithin {
			active++
		}
	}
	return c.reply(map[string]any{
		"total_sessions": len(visible), "active_sessions": active, "idle_sessions": len(visible) - active,
		"max_sessions": limit, "usage_ratio": min(1, float64(len(visible))/float64(limit)),
		"session_timeout": 0, // an idle session is never ended
	})
}

// CloseSession ends a session and its processes.
func (a *API) CloseSession(c *Call) error {
	id := c.Request.PathValue("id")
	s, err := a.find(c, c.Action, id)
	if err == nil {
		err = a.close(c, s)
	}
	if err != nil {
		return err
	}
	return c.reply(map[string]string{"session_id": id})
}

// CloseSessions ends every session that ListSessions shows.
func (a *API) CloseSessions(c *Call) error {
	visible := a.service.Visible(c.Caller)
	if err := a.close(c, visible...); err != nil {
		return err
	}
	return c.reply(map[string]int{"closed": len(visible)})
}
