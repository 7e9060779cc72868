package mcp

import (
	"context"
	"io"
)

// A result is a tool's structured content.
type result map[string]any

// cut marks a result that lacks something, with the way to get it.
func (r result) cut(more string) result {
	r["truncated"], r["more"] = true, more
	return r
}

// warn adds what a verb said without failing.
func (r result) warn(o outcome) result {
	if o.said != "" {
		r["warning"] = shorten(o.sentence(), maxFieldBytes)
	}
	return r
}

func answerDone(ctx context.Context, c *conversation, args arguments) (result, error) {
	o, err := c.run(ctx, args.line(), io.Discard)
	return result{"done": true}.warn(o), err
}

func answerObject(ctx context.Context, c *conversation, args arguments) (result, error) {
	var object map[string]any
	err := c.decode(ctx, args.line(), &object)
	shortenFields(object, maxFieldBytes)
	return object, err
}

func answerCapture(ctx context.Context, c *conversation, args arguments) (result, error) {
	var r result
	if err := c.decode(ctx, args.line(), &r); err != nil {
		return nil, err
	}
	if text, _ := r["text"].(string); len(text) > maxResultBytes {
		r["text"] = shorten(text, maxResultBytes)
		r.cut("Use logs or search for the rest.")
	}
	return r, nil
}

// wait runs a verb that prints a program's output, and may run out of time. Only then is status nil.
func (c *conversation) wait(ctx context.Context, args arguments, more string) (r result, status *int, err error) {
	output := &clip{limit: maxResultBytes}
	o, err := c.run(ctx, args.line(), output)
	screen, timedOut := o.timeoutScreen()
	r = result{"output": output.String(), "timed_out": timedOut}
	if output.truncated() {
		r.cut(more)
	}
	if timedOut {
		r["screen"] = screen
		return r, nil, err
	}
	return r.warn(o), &o.status, err
}

func answerRun(ctx context.Context, c *conversation, args arguments) (result, error) {
	r, status, err := c.wait(ctx, args, "Until the next command, logs with command=-1 has all of the output. search finds lines in it.")
	if r["exit_code"] = status; status == nil {
		r["next"] = "The command is still running. Wait with run and resume=true, answer it with send, or stop it with send and key=[\"C-c\"]."
	}
	return r, err
}

func answerSend(ctx context.Context, c *conversation, args arguments) (result, error) {
	r, _, err := c.wait(ctx, args, "Use logs or search for the rest.")
	if !args.has("await") {
		delete(r, "output")
	}
	return r, err
}

func answerAwait(ctx context.Context, c *conversation, args arguments) (result, error) {
	r, status, err := c.wait(ctx, args, "Use logs or search for the rest.")
	if r["output"] == "" {
		delete(r, "output")
	}
	switch {
	case status == nil || !args.has("exit"):
	case args.has("for"): // The status only tells which came first: it is not 0 even if the program's was.
		r["matched"] = *status == 0
	default:
		r["exit_code"] = status
	}
	return r, err
}
