package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/sys/quote"
)

// Notifications are a way to have a terminal tell its user something. The zero value is none.
type Notifications string

// The ways. No terminal is sent both OSC 9 and OSC 777, since most that show one show the other too.
const (
	noNotifications Notifications = ""
	osc9            Notifications = "osc9"
	osc777          Notifications = "osc777"
	bell            Notifications = "bell"
	osc9AndBell     Notifications = "osc9 and bell" // for a terminal that may well ignore OSC 9, as VTE, Windows Terminal and tmux do
)

// signature starts each notification. It keeps a name such as "4;1" from being one of ConEmu's commands, and shows up an echo.
const signature = "[panemux]"

// ParseNotifications takes a flag's value. For "auto" or "", it goes by the caller's TERM and environment.
func ParseNotifications(value, term string, env []string) (Notifications, error) {
	switch way := Notifications(value); way {
	case "", "auto":
		return notificationsFor(term, env), nil
	case "none":
		return noNotifications, nil
	case osc9, osc777, bell:
		return way, nil
	default:
		return "", fmt.Errorf("--notifications %.40q is not auto, osc9, osc777, bell or none", value)
	}
}

func notificationsFor(term string, env []string) Notifications {
	is := func(families ...string) bool {
		return slices.ContainsFunc(families, func(family string) bool { return strings.HasPrefix(term, family) })
	}
	switch {
	case is("linux", "vt1", "vt2", "dumb"): // These may print a string that they do not know.
		return bell
	case is("xterm-kitty", "xterm-ghostty", "foot", "wezterm"), is("xterm") && slices.Contains(env, "LC_TERMINAL=iTerm2"):
		return osc9
	}
	return osc9AndBell
}

// sequence returns the bytes that show text.
func (n Notifications) sequence(text string) []byte {
	text = strings.ReplaceAll(quote.Printable(text), ";", ",") // Some terminals end the text at a semicolon.
	switch n {
	case osc9:
		return fmt.Appendf(nil, "\x1b]9;%s %s\x1b\\", signature, text)
	case osc777:
		return fmt.Appendf(nil, "\x1b]777;notify;%s;%s\x1b\\", signature, text)
	case osc9AndBell:
		return append(osc9.sequence(text), '\a')
	default:
		return []byte{'\a'}
	}
}
