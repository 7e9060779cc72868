package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

const (
	// maxLineBytes leaves room in a head or a tail for more than one line.
	maxLineBytes = maxResultBytes / 4
	// maxTailLines is how far from the end the tail of a long log starts.
	maxTailLines = 1000
)

type logLine struct {
	Text   string `json:"line"`
	Offset int64
	Gap    *struct{ From, To int64 }

	shortened bool
}

// logLines are the lines of an excerpt, with their size as text.
type logLines struct {
	lines []logLine
	size  int
}

func (l *logLines) add(value []byte) error {
	var line logLine
	if err := json.Unmarshal(value, &line); err != nil {
		return err
	}
	if line.Gap != nil {
		line.Offset, line.Text = line.Gap.From, fmt.Sprintf("[... the output from offset %d to %d is gone ...]", line.Gap.From, line.Gap.To)
	}
	line.shortened, line.Text = len(line.Text) > maxLineBytes, shorten(line.Text, maxLineBytes)+"\n"
	l.lines, l.size = append(l.lines, line), l.size+len(line.Text)
	return nil
}

func (l *logLines) dropFirst() { l.lines, l.size = l.lines[1:], l.size-len(l.lines[0].Text) }

func (l *logLines) dropLast() (dropped logLine) {
	dropped = l.lines[len(l.lines)-1]
	l.lines, l.size = l.lines[:len(l.lines)-1], l.size-len(dropped.Text)
	return dropped
}

// answerLogs reads from the start only until the result is full, and then seeks to the end.
func answerLogs(ctx context.Context, c *conversation, args arguments) (result, error) {
	var head logLines
	_, err := c.each(ctx, args.line(), func(value []byte) error {
		if err := head.add(value); err != nil || head.size <= maxResultBytes {
			return err
		}
		return errEnough
	})
	if err != nil || head.size <= maxResultBytes {
		return logsResult(head.lines, ""), err
	}
	if args.has("head") { // The end of those lines can be found only by reading them all.
		next := head.dropLast().Offset
		return logsResult(head.lines, fmt.Sprintf("For the lines that follow, call logs with since=%d.", next)), nil
	}
	var since int64
	for head.size > maxResultBytes/2 {
		since = head.dropLast().Offset
	}
	var tail logLines
	ending := args.with("since", since).with("tail", min(args.number("tail", maxTailLines), maxTailLines))
	_, err = c.each(ctx, ending.line(), func(value []byte) error {
		err := tail.add(value)
		for head.size+tail.size > maxResultBytes {
			tail.dropFirst()
		}
		return err
	})
	if err != nil || len(tail.lines) == 0 {
		return logsResult(head.lines, fmt.Sprintf("For the lines that follow, call logs with since=%d.", since)), err
	}
	until := tail.lines[0].Offset
	lines := append(append(head.lines, logLine{Text: omission(until-since) + "\n"}), tail.lines...)
	return logsResult(lines, fmt.Sprintf("For the middle, call logs with since=%d and until=%d, or use search.", since, until)), nil
}

func logsResult(lines []logLine, more string) result {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text)
		if line.shortened && more == "" {
			more = fmt.Sprintf("The line at offset %d has lost its middle. For a part of it, call logs with since and until.", line.Offset)
		}
	}
	r := result{"output": text.String()}
	if more != "" {
		r.cut(more)
	}
	return r
}
