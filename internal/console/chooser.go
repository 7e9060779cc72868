package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// Choose asks which session to join, unless there is nothing to choose between. With create, it
// starts one if there are none.
func (c *Console) Choose(ctx context.Context, create bool) (ref string, err error) {
	all, err := c.service.List(c.caller)
	mayCreate := c.service.May(c.caller, keys.Create, "")
	switch {
	case err != nil:
		return "", err
	case len(all) == 0 && create:
		return c.createShell(ctx)
	case len(all) == 0:
		return "", fmt.Errorf("%w: there are none to attach to", sessions.ErrNotFound)
	case len(all) == 1 && (!mayCreate || c.Terminal == nil):
		return all[0].ID, nil
	case c.Terminal == nil:
		return "", fmt.Errorf("there are %d sessions: name one, or use ssh -t to choose", len(all))
	}

	answer, err := c.ask(ctx, all, mayCreate)
	if number, _ := strconv.Atoi(answer); number >= 1 && number <= len(all) {
		answer = all[number-1].ID
	}
	if answer == "c" && mayCreate {
		return c.createShell(ctx)
	}
	return answer, err
}

func (c *Console) createShell(ctx context.Context) (id string, err error) {
	c.Inquire(ctx)
	session, err := c.service.Create(c.caller, c.service.ShellFor(c.caller, c.Terminal.Size()))
	return session.ID, err
}

// ask lists choices and reads a line. The default is the one that was last active.
func (c *Console) ask(ctx context.Context, infos []sessions.Info, mayCreate bool) (string, error) {
	rows := SessionRows(infos)
	rows[0] = slices.Insert(rows[0], 0, "")
	latest := 0
	for i, info := range infos {
		rows[i+1] = slices.Insert(rows[i+1], 0, strconv.Itoa(i+1))
		if info.State == sessions.Running && (infos[latest].State != sessions.Running || info.LastActivity.After(infos[latest].LastActivity)) {
			latest = i
		}
	}
	menu := cropLines(Table(rows), c.Terminal.Size().Cols)
	if err := errors.Join(c.Send(nil, typeOnlyEvent{"prompt"}), c.Printf("%s", menu)); err != nil {
		return "", err
	}
	prompt := fmt.Sprintf("Number or name [%d]: ", latest+1)
	if mayCreate {
		prompt = fmt.Sprintf("Number, name, or c for a new session [%d]: ", latest+1)
	}
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keyReader{c.Input(ctx)}, c.Stdout}, prompt).ReadLine()
	if errors.Is(err, io.EOF) {
		return "", errors.Join(c.Printf("\n"), new(service.ExitError))
	}
	return cmp.Or(strings.TrimSpace(line), infos[latest].ID), err
}

func cropLines(text string, cols int) string {
	var cropped strings.Builder
	for line := range strings.Lines(text) {
		cropped.WriteString(displaywidth.TruncateString(strings.TrimSuffix(line, "\n"), cols, "…") + "\n")
	}
	return cropped.String()
}
