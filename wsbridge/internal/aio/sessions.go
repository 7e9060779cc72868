package aio

import (
	"cmp"
	"fmt"
	"net/url"
	"time"

	"github.com/panemux/panemux/internal/jobs"
)

const activeWithin = 5 * time.Minute

// placement is the part of a request that says which session to use, and where.
type placement struct {
	ID               string `json:"id"`
	Dir              string `json:"exec_dir"`
	PreserveSymlinks bool   `json:"preserve_symlinks"`
}

// resolveDir makes Dir absolute. If it is no directory, that is an error if strict, and is otherwise ignored.
func (a *API) resolveDir(c *Call, p *placement, strict bool) error {
	if p.Dir == "" {
		return nil
	}
	disk, _, err := a.service.Files(c.Caller) // The answer tells which of the host's directories exist.
	if err != nil {
		return err
	}
	asked := disk.Abs(p.Dir)
	resolved, err := disk.RealPath(asked)
	if info, statErr := disk.Stat(asked); err != nil || statErr != nil || !info.IsDir() {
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

// sessionRequest is the body of a request to create or update a session.
type sessionRequest struct {
	placement
	QuietLimit *seconds `json:"no_change_timeout"`
}

func (req sessionRequest) quietLimit() *time.Duration {
	if req.QuietLimit == nil {
		return nil
	}
	return new(req.QuietLimit.or(0))
}

// CreateSession starts a shell, or answers with the one that has the id already.
func (a *API) CreateSession(c *Call) error {
	var req sessionRequest
	if err := c.decode(maxShellBody, &req); err != nil {
		return err
	}
	if err := a.resolveDir(c, &req.placement, false); err != nil {
		return err
	}
	shell, created, err := a.service.OpenShell(c.Caller, req.ID, req.Dir)
	if err != nil {
		return err
	}
	if _, err := a.service.SetQuietLimit(c.Caller, shell.ID, req.quietLimit()); err != nil {
		return err
	}
	if created {
		shell.Dir = cmp.Or(req.Dir, a.service.Launcher.Files().Home())
	}
	return c.reply(map[string]string{"session_id": cmp.Or(req.ID, shell.Handle), "working_dir": shell.Dir})
}

// UpdateSession sets how long a session's commands may be silent before Exec returns.
func (a *API) UpdateSession(c *Call) error {
	var req sessionRequest
	if err := c.decode(maxShellBody, &req, "id"); err != nil {
		return err
	}
	limit, err := a.service.SetQuietLimit(c.Caller, req.ID, req.quietLimit())
	if err != nil {
		return err
	}
	return c.reply(map[string]any{"session_id": req.ID, "no_change_timeout": limit.Seconds()})
}

// TerminalURL starts a shell, and answers with the address of a page that shows it.
func (a *API) TerminalURL(c *Call) error {
	shell, _, err := a.service.OpenShell(c.Caller, "", "")
	if err != nil {
		return err
	}
	return c.reply(c.SiteURL + "/terminal?session_id=" + url.QueryEscape(shell.ID))
}

type sessionInfo struct {
	Dir            string      `json:"working_dir"`
	CreatedAt      time.Time   `json:"created_at"`
	LastUsedAt     time.Time   `json:"last_used_at"`
	AgeSeconds     int         `json:"age_seconds"`
	Status         jobs.Status `json:"status"`
	CurrentCommand string      `json:"current_command,omitempty"`
}

// ListSessions answers with every session that the caller may see, whichever door made it.
func (a *API) ListSessions(c *Call) error {
	shells, err := a.service.Shells(c.Caller)
	if err != nil {
		return err
	}
	list := map[string]sessionInfo{}
	for _, shell := range shells {
		entry := sessionInfo{
			Dir: shell.Dir, CreatedAt: shell.CreatedAt, LastUsedAt: shell.LastActivity,
			AgeSeconds: int(time.Since(shell.CreatedAt).Seconds()), Status: shell.Now.Status,
		}
		if shell.Now.Status == jobs.Running {
			entry.CurrentCommand = shell.Now.Command
		}
		list[shell.Handle] = entry
	}
	return c.reply(map[string]any{"sessions": list})
}

// SessionStats counts the sessions that the caller may see.
func (a *API) SessionStats(c *Call) error {
	visible, err := a.service.List(c.Caller)
	if err != nil {
		return err
	}
	active, limit := 0, a.service.Capacity()
	for _, s := range visible {
		if time.Since(s.LastActivity) < activeWithin {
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
	if err := a.service.Close(c.Caller, id); err != nil {
		return err
	}
	return c.reply(map[string]string{"session_id": id})
}

// CloseSessions ends every session that ListSessions shows.
func (a *API) CloseSessions(c *Call) error {
	closed, err := a.service.CloseAll(c.Caller)
	if err != nil {
		return err
	}
	return c.reply(map[string]int{"closed": closed})
}
