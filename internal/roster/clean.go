package roster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/sessions"
)

// The most characters that are kept of a host's text, and the most of each list in a session.
const (
	maxWord    = 64
	maxName    = 256
	maxLine    = 1024
	maxViewers = 32
	maxEarlier = 16
)

var (
	validID   = regexp.MustCompile(`^[0-9a-z]{1,32}$`)
	validWord = regexp.MustCompile(`^[a-z_]{1,32}$`)
)

// Text is a host's text, made short and harmless to a terminal.
func Text(text string, most int) string { return quote.Printable(fmt.Sprintf("%.*s", most, text)) }

// Clean returns a session as the hub tells of it, whatever its host has said. It fails if the id is none.
func Clean(host string, s sessions.Info) (_ sessions.Info, ok bool) {
	if !validID.MatchString(s.ID) {
		return sessions.Info{}, false
	}
	size := cleanSize(sessions.Size{Cols: s.Cols, Rows: s.Rows})
	clean := sessions.Info{ // Field by field, so that one added later is not passed on unseen.
		ID: s.ID, Name: Text(s.Name, maxName), State: sessions.Exited, ExitCode: s.ExitCode,
		Command: Text(s.Command, maxLine), Dir: Text(s.Dir, maxLine), Title: Text(s.Title, maxName),
		Cols: size.Cols, Rows: size.Rows, SizePinned: s.SizePinned,
		PID: s.PID, Viewers: CleanViewers(s.Viewers), CreatedAt: Time(s.CreatedAt), LastActivity: Time(s.LastActivity),
		Offset: max(s.Offset, 0), Recording: s.Recording, Recorded: s.Recorded, NoArchive: s.NoArchive,
		Sandbox: s.Sandbox, Container: Text(s.Container, maxName), Foreground: Text(s.Foreground, maxWord), Status: word(s.Status),
		ExitedAt: Time(s.ExitedAt), ListedAt: Time(s.ListedAt),
	}
	if s.State == sessions.Running || s.State == sessions.Archived {
		clean.State = s.State
	}
	if validID.MatchString(s.PairedWith) {
		clean.PairedWith = s.PairedWith
	}
	if mark := s.Attention; mark != nil {
		clean.Attention = &sessions.Attention{Reason: word(mark.Reason), Message: Text(mark.Message, maxLine), Time: Time(mark.Time)}
	}
	earlier := s.Earlier[:min(len(s.Earlier), maxEarlier)]
	clean.Earlier = slices.DeleteFunc(slices.Clone(earlier), func(id string) bool { return !validID.MatchString(id) })
	return clean.On(host), true
}

// CleanViewers is Clean for a session's viewers.
func CleanViewers(viewers []sessions.ViewerInfo) []sessions.ViewerInfo {
	clean := make([]sessions.ViewerInfo, min(len(viewers), maxViewers))
	for i := range clean {
		v := viewers[i]
		clean[i] = sessions.ViewerInfo{ID: Text(v.ID, maxWord), Name: Text(v.Name, maxWord), Door: word(v.Door), ReadOnly: v.ReadOnly, Since: Time(v.Since)}
	}
	return clean
}

// CleanScene is Clean for what a viewer is told besides the screen.
func CleanScene(s sessions.Scene) sessions.Scene {
	return sessions.Scene{Size: cleanSize(s.Size), Yours: s.Yours, Pinned: s.Pinned, Title: Text(s.Title, maxName), Viewers: CleanViewers(s.Viewers)}
}

func cleanSize(size sessions.Size) sessions.Size {
	return sessions.Size{Cols: min(max(size.Cols, 1), sessions.MaxCols), Rows: min(max(size.Rows, 1), sessions.MaxRows)}
}

// Time keeps a host's time where JSON can write it: one that it cannot would fail everyone's list.
func Time(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9000 {
		return time.Time{}
	}
	return t
}

func word(text string) string {
	if validWord.MatchString(text) {
		return text
	}
	return ""
}

// textOf is roughly the bytes of a session that its host can choose.
func textOf(s *sessions.Info) int {
	const viewerOverhead = 100
	size := len(s.Name) + len(s.Command) + len(s.Dir) + len(s.Title) + len(s.Container) + len(s.Foreground) + len(s.Earlier)*len(s.ID)
	if s.Attention != nil {
		size += len(s.Attention.Message)
	}
	for _, v := range s.Viewers {
		size += len(v.ID) + len(v.Name) + viewerOverhead
	}
	return size
}

// MaxSessionSize is above the JSON of any clean session.
const MaxSessionSize = 64 << 10

// A List is sessions from a host. It decodes in bounded memory, which "[{},{},...]" would not as a slice.
type List []sessions.Info

// ListOf returns the last sessions of all, as many as a List holds.
func ListOf(all []sessions.Info) List {
	list := List{}
	for _, session := range all[max(0, len(all)-MaxSessions):] {
		list = append(list, Brief(session))
	}
	return list
}

// Brief is a host's own use of Clean, so that no long command makes what it sends too large.
func Brief(session sessions.Info) sessions.Info {
	session, _ = Clean("", session)
	return session
}

// UnmarshalJSON implements [json.Unmarshaler].
func (l *List) UnmarshalJSON(text []byte) error {
	items := json.NewDecoder(bytes.NewReader(text))
	_, err := items.Token()
	for err == nil && items.More() && len(*l) < MaxSessions {
		var item json.RawMessage
		var session sessions.Info
		if err = items.Decode(&item); err == nil && len(item) <= MaxSessionSize {
			err = json.Unmarshal(item, &session)
		}
		*l = append(*l, Brief(session))
	}
	return err
}
