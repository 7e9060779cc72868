package verbs

import "github.com/panemux/panemux/internal/sys/nearest"

// habits are the words that other programs have taught people, with ours for each.
var habits = map[string]string{
	"ls": "list", "ps": "list", "list-sessions": "list", "list-windows": "list", "list-panes": "list",
	"kill": "close ID", "rm": "close ID", "delete": "close ID", "kill-session": "close ID", "kill-window": "close ID", "kill-pane": "close ID",
	"rename": "modify ID --name NAME", "rename-session": "modify ID --name NAME", "rename-window": "modify ID --name NAME",
	"a": "attach", "attach-session": "attach", "switch": "attach", "switch-client": "attach",
	"create": "new", "new-session": "new", "new-window": "new",
	"split": "new --beside ID", "split-window": "new --beside ID", "join-pane": "layout ID --beside OTHER", "break-pane": "layout ID --alone",
	"detach": "kick ID", "detach-client": "kick ID",
	"send-keys": "send", "capture-pane": "capture", "respawn-pane": "respawn", "wait": "await", "wait-for": "await", "exec": "run",
	"start": "serve --daemon", "start-server": "serve --daemon", "kill-server": "stop --close-sessions", "version": "--version",
}

// Suggest returns the command line that word, which is no verb and none of others, may stand for; or "".
func Suggest(word string, others ...string) string {
	if ours, ok := habits[word]; ok {
		return ours
	}
	if name, slip := nearest.Word(word, append(Names(), others...)); slip {
		return name
	}
	return ""
}
