package console

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/clipperhouse/displaywidth"

	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

// Table aligns rows, whose cells may hold users' text. The first is the heading.
func Table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = quote.Printable(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A Builder does not fail.
	return text.String()
}

// SessionRows are the cells of a table of sessions. New columns go last, for scripts that count them.
func SessionRows(infos []sessions.Info) [][]string {
	rows := [][]string{{"ID", "NAME", "STATE", "SIZE", "VIEWERS", "ACTIVE", "FOREGROUND", "COMMAND", "DIRECTORY", "STATUS", "NEEDS YOU"}}
	for _, info := range infos {
		rows = append(rows, []string{
			info.ID, cmp.Or(info.Name, "-"), state(info), fmt.Sprintf("%dx%d", info.Cols, info.Rows),
			strconv.Itoa(len(info.Viewers)), Ago(info.LastActivity), cmp.Or(info.Foreground, "-"), fmt.Sprintf("%.40s", info.Command), info.Dir,
			info.Status, fmt.Sprintf("%.80s", need(info)),
		})
	}
	return rows
}

// need says why a session is marked, or is "-".
func need(info sessions.Info) string {
	if info.Attention == nil {
		return "-"
	}
	return strings.TrimSuffix(info.Attention.Reason+": "+info.Attention.Message, ": ")
}

// Ago says roughly how long ago t was.
func Ago(t time.Time) string {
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

// Label is how a message refers to a session.
func Label(info sessions.Info) string { return "session " + shortName(info) }

func shortName(info sessions.Info) string { return quote.Printable(info.Label()) }

// program is the one that has the session's terminal, or else the one that it started with.
func program(info sessions.Info) string {
	command, _, _ := strings.Cut(info.Command, " ")
	return quote.Printable(cmp.Or(info.Foreground, path.Base(command)))
}

func state(info sessions.Info) string {
	if info.Offline {
		return "offline"
	}
	if info.ExitCode == nil {
		return string(info.State)
	}
	return fmt.Sprintf("%s (%d)", info.State, *info.ExitCode)
}

func howItExited(info sessions.Info) string {
	if info.ExitCode == nil {
		return "has exited, and its status was lost"
	}
	return fmt.Sprintf("has exited with status %d", *info.ExitCode)
}

// exitNotice names the zone, since the reader may not be in the server's.
func exitNotice(info sessions.Info) string {
	notice := Label(info) + " " + howItExited(info)
	if info.ExitCode == nil {
		return notice
	}
	return notice + info.ExitedAt.Local().Format(", on 2 Jan at 15:04 MST")
}

func crop(text string, cols int) string { return displaywidth.TruncateString(text, cols, "…") }
