package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/hotkey"
)

// Bindings give the command of each key that may follow the prefix.
type Bindings map[string]string

// commandTable has a row for each line of the help. A row's keys go with its commands in turn, or are all for its only one.
var commandTable = []struct{ commands, keys, help string }{
	{"detach", "d", "Detach"},
	{"new", "c", "A new session"},
	{"switch", "s w", "The switcher"},
	{"next previous last", "n p l", "The next, previous or last session"},
	{"attention", "a", "The next session that needs you"},
	{"go-1 go-2 go-3 go-4 go-5 go-6 go-7 go-8 go-9", "1 2 3 4 5 6 7 8 9", "A session by its place"},
	{"split-right", "% |", "Split to the right"},
	{"split-down", `" -`, "Split below"},
	{"left right up down", "Left Right Up Down", "Move between panes"},
	{"next-pane", "o", "The next pane"},
	{"resize-left resize-right resize-up resize-down", "C-Left C-Right C-Up C-Down", "Resize the pane"},
	{"even", "Space", "Even out the panes"},
	{"zoom", "z", "Zoom the pane, or back"},
	{"break", "!", "Take the pane out of its layout"},
	{"copy", "[", "Copy mode"},
	{"copy-page-up", "PageUp", "Copy mode, a page up"},
	{"paste", "]", "Paste what was copied"},
	{"rename", ", $", "Rename the session"},
	{"close", "x", "Close the session"},
	{"help", "?", "These keys"},
}

// DefaultBindings are tmux's keys, where it has one.
func DefaultBindings() Bindings {
	b := Bindings{}
	for _, row := range commandTable {
		commands := strings.Fields(row.commands)
		for i, key := range strings.Fields(row.keys) {
			b[key] = commands[min(i, len(commands)-1)]
		}
	}
	return b
}

// Bind gives a key a command, or with "none" takes its command away.
func (b Bindings) Bind(key, command string) error {
	known := slices.Compact(slices.Sorted(maps.Values(DefaultBindings())))
	switch {
	case !hotkey.IsName(key):
		return fmt.Errorf("%.40q is not a key, such as v, C-v, M-v, Space or Up", key)
	case command == "none":
		delete(b, key)
	case slices.Contains(known, command):
		b[key] = command
	default:
		return fmt.Errorf("%.40q is not a command; choose among none, %s", command, strings.Join(known, ", "))
	}
	return nil
}

// keysOf returns the keys of commands, for a person to read.
func (b Bindings) keysOf(commands ...string) string {
	var keys []string
	for _, command := range commands {
		for _, key := range slices.Sorted(maps.Keys(b)) {
			if b[key] == command {
				keys = append(keys, key)
			}
		}
	}
	return strings.Join(keys, " ")
}

func (b Bindings) help(prefix hotkey.Key) []string {
	rows := [][]string{{"After " + prefix.String(), "(any key closes this)"}}
	for _, row := range commandTable {
		if keys := b.keysOf(strings.Fields(row.commands)...); keys != "" {
			rows = append(rows, []string{keys, row.help})
		}
	}
	return strings.Split(Table(append(rows, []string{prefix.String(), "Send it to the program"})), "\n")
}
