package verbs

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type listVerb struct {
	JSON bool `help:"Print a JSON array."`
}

func (v *listVerb) run(_ context.Context, r *request) error {
	if err := r.authorize(keys.View, ""); err != nil {
		return err
	}
	infos := infosOf(r.service.Visible(r.Caller))
	if v.JSON {
		return r.printJSON(infos)
	}
	return r.printTable(sessionRows(infos))
}

func infosOf(list []*sessions.Session) []sessions.Info {
	infos := make([]sessions.Info, len(list))
	for i, s := range list {
		infos[i] = s.Info()
	}
	return infos
}

func sessionRows(infos []sessions.Info) [][]string {
	rows := [][]string{{"ID", "NAME", "STATE", "SIZE", "VIEWERS", "ACTIVE", "COMMAND", "DIRECTORY"}}
	for _, info := range infos {
		state := string(info.State)
		if info.ExitCode != nil {
			state += fmt.Sprintf(" (%d)", *info.ExitCode)
		}
		rows = append(rows, []string{
			info.ID, cmp.Or(info.Name, "-"), state, fmt.Sprintf("%dx%d", info.Cols, info.Rows),
			strconv.Itoa(len(info.Viewers)), ago(info.LastActivity), fmt.Sprintf("%.40s", info.Command), info.Dir,
		})
	}
	return rows
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return fmt.Sprintf("%ds ago", max(0, since/time.Second))
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", since/(24*time.Hour))
	}
}

// label is how a message refers to a session.
func label(info sessions.Info) string { return "session " + printable(cmp.Or(info.Name, info.ID)) }
