package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/panemux/panemux/internal/archive/segment"
	"github.com/panemux/panemux/internal/vt"
)

// A Command is one that a shell has marked.
type Command struct {
	Command   string    `json:"command"`
	Dir       string    `json:"cwd"`
	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds"`
	// ExitCode is nil while it runs, and if a nested shell's prompt or a gap came before its end.
	ExitCode *int `json:"exit_code"`
	// Since and Until are the offsets of its output.
	Since int64 `json:"since"`
	Until int64 `json:"until"`
	// Unfinished means that the output ends within the command's.
	Unfinished bool `json:"-"`
}

// Commands yields the session's commands, oldest first.
func (r *Reader) Commands(ctx context.Context) iter.Seq2[Command, error] {
	return func(yield func(Command, error) bool) {
		var c commandLog
		first, end := r.pieces(r.Whole())
		for i := first; i < end; i++ {
			if err := inTurn(ctx, func() { c.read(r.piece(i, r.Whole())) }); err != nil {
				yield(Command{}, err)
				return
			}
			for _, command := range c.ended {
				if !yield(command, nil) {
					return
				}
			}
			c.ended = c.ended[:0]
		}
		if c.open != nil {
			c.open.Unfinished = true
			c.end(r.Whole().To, c.latest, nil)
			yield(c.ended[0], nil)
		}
	}
}

// A commandLog pairs prompt marks into commands.
type commandLog struct {
	ended  []Command
	open   *Command
	dir    string
	latest time.Time // of the output so far
}

func (c *commandLog) read(p *piece) {
	marks, stamps := p.marks()
	for _, mark := range marks {
		c.dir = cmp.Or(mark.Directory, c.dir)
		switch {
		case mark.Kind != vt.CommandStart:
			c.end(mark.Offset, stamps.At(mark.Offset).Time, mark.Status)
		case mark.Again && c.open != nil:
			c.open.Command, c.open.Since = cmp.Or(mark.Command, c.open.Command), mark.Offset
		default:
			at := stamps.At(mark.Offset - 1).Time
			c.end(mark.Offset, at, nil)
			c.open = &Command{Command: mark.Command, Dir: c.dir, StartedAt: at, Since: mark.Offset}
		}
	}
	if len(stamps) > 0 {
		c.latest = stamps[len(stamps)-1].Time
	}
	if gap := p.gap(); !gap.IsEmpty() { // The next status may be another command's.
		c.end(gap.To, c.latest, nil)
	}
}

func (c *commandLog) end(offset int64, at time.Time, status *int) {
	if command := c.open; command != nil {
		command.Until, command.ExitCode = max(offset, command.Since), status
		command.Seconds = max(at.Sub(command.StartedAt), 0).Round(time.Millisecond).Seconds()
		c.ended, c.open = append(c.ended, *command), nil
	}
}

func (p *piece) marks() ([]vt.PromptMark, segment.Stamps) {
	if p.whole {
		if marks, err := p.sealed.Marks(); p.check(err) {
			if stamps, err := p.sealed.Stamps(); p.check(err) {
				return marks, stamps
			}
		}
	}
	c := p.output()
	if !bytes.Contains(c.Data, []byte("]133;")) {
		return nil, c.Stamps
	}
	return c.Transcribe(false).Marks, c.Stamps
}

// maxLookBack is how far from the end a command may be counted.
const maxLookBack = 1000

// Command returns the nth command, where 1 is the first and -1 the last.
func (r *Reader) Command(ctx context.Context, n int) (Command, error) {
	if n == 0 || n < -maxLookBack {
		return Command{}, fmt.Errorf("there is no command %d: they count from 1, or back from -1 to -%d", n, maxLookBack)
	}
	var last []Command
	count := 0
	for command, err := range r.Commands(ctx) {
		if count++; err != nil || count == n {
			return command, err
		}
		if last = append(last, command); len(last) > -n {
			last = last[1:]
		}
	}
	switch {
	case len(last) == -n:
		return last[0], nil
	case count == 0:
		return Command{}, errors.New("the session has no commands: its shell has run none, or does not mark them")
	}
	return Command{}, fmt.Errorf("there is no command %d: the session has %d", n, count)
}
