package console

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/panemux/panemux/sessions"
)

// Printable keeps users' text from acting on the terminal that shows it.
func Printable(text string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case unicode.IsSpace(c):
			return ' '
		case unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c):
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

// Table aligns rows, whose cells may hold users' text. The first is the heading.
func Table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A Builder does not fail.
	return text.String()
}

// SessionRows are the cells of a table of sessions.
func SessionRows(infos []sessions.Info) [][]string {
	rows := [][]string{{"ID", "NAME", "STATE", "SIZE", "VIEWERS", "ACTIVE", "FOREGROUND", "COMMAND", "DIRECTORY"}}
	for _, info := range infos {
		state := string(info.State)
		if info.ExitCode != nil {
			state += fmt.Sprintf(" (%d)", *info.ExitCode)
		}
		rows = append(rows, []string{
			info.ID, cmp.Or(info.Name, "-"), state, fmt.Sprintf("%dx%d", info.Cols, info.Rows),
			strconv.Itoa(len(info.Viewers)), Ago(info.LastActivity), cmp.Or(info.Foreground, "-"), fmt.Sprintf("%.40s", info.Command), info.Dir,
		})
	}
	return rows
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
func Label(info sessions.Info) string { return "session " + Printable(cmp.Or(info.Name, info.ID)) }
