package verbs

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/sessions"
)

// maxCommandBytes bounds a list of commands, at about 100,000 ordinary ones. The oldest are left out.
const (
	maxCommandBytes = 32 << 20
	commandOverhead = 256
)

type commandsVerb struct {
	ID   string `arg:"" help:"The session, which may have been closed."`
	Tail *count `placeholder:"N" help:"Only the last N."`
	JSON bool   `help:"Print a JSON array, with the offsets of each one's output."`
}

func (v *commandsVerb) run(ctx context.Context, r *request) error {
	output, err := r.service.Read(r.caller, v.ID)
	if err != nil {
		return err
	}
	commands, skipped, size := []archive.Command{}, 0, 0
	cost := func(c archive.Command) int { return len(c.Command) + len(c.Dir) + commandOverhead }
	for command, err := range output.Commands(ctx) {
		if err != nil {
			return err
		}
		commands, size = append(commands, command), size+cost(command)
		for size > maxCommandBytes || v.Tail != nil && len(commands) > int(*v.Tail) {
			commands, size, skipped = commands[1:], size-cost(commands[0]), skipped+1
		}
	}
	if skipped > 0 && (v.Tail == nil || len(commands) < int(*v.Tail)) {
		r.Warnf("the first %d commands are left out, as the list is too long", skipped)
	}
	running := output.Session.State == sessions.Running
	if n := len(commands); n > 0 && commands[n-1].Unfinished && running {
		commands[n-1].Seconds = time.Since(commands[n-1].StartedAt).Round(time.Millisecond).Seconds()
	}
	if v.JSON {
		return r.printJSON(commands)
	}
	rows := [][]string{{"N", "STARTED", "TOOK", "STATUS", "DIRECTORY", "COMMAND"}}
	for i, c := range commands {
		status := "-"
		if c.ExitCode != nil {
			status = strconv.Itoa(*c.ExitCode)
		} else if c.Unfinished && running {
			status = "running"
		}
		took := time.Duration(c.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
		rows = append(rows, []string{strconv.Itoa(skipped + i + 1), console.Ago(c.StartedAt), took.String(), status, c.Dir, fmt.Sprintf("%.200s", c.Command)})
	}
	return r.printTable(rows)
}
