package verbs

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

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type prefixFlag struct {
	Prefix string `placeholder:"KEY" help:"The key that comes before d, c, n, p and ?, such as C-b; or none."`
}

// viewFlags say how to view a session.
type viewFlags struct {
	ReadOnly bool   `help:"Watch without typing or resizing."`
	Exact    bool   `help:"Get every byte, slowing the program if need be."`
	Since    *int64 `placeholder:"OFFSET" help:"Go on from this offset instead of painting the screen."`
	prefixFlag
	Colors string `placeholder:"#FG,#BG" help:"Your terminal's colours, for programs that ask."`
	Keep   bool   `help:"Leave the session listed after it exits."`

	Position   string `group:"For clients" placeholder:"TEXT" help:"With --since: the position from the same offset event."`
	Repaint    bool   `group:"For clients" help:"With --since: the screen has been drawn over since."`
	FollowSize bool   `group:"For clients" help:"The terminal takes the size that each size event names."`
	Passive    bool   `group:"For clients" help:"Give the session your size only by typing."`
}

type attachVerb struct {
	ID     string `arg:"" optional:"" help:"The session (default: offer a choice)."`
	Create bool   `help:"Start a session of this name if none is running."`
	viewFlags
}

func (v *attachVerb) run(ctx context.Context, r *request) error {
	a, err := newAttachment(r, v.viewFlags)
	if err != nil {
		return err
	}
	var s *sessions.Session
	switch {
	case v.ID == "":
		s, err = v.choose(ctx, a)
	case v.Create:
		s, err = r.findOrCreate(v.ID)
	default:
		s, err = r.session(keys.View, v.ID)
	}
	if err != nil {
		return err
	}
	return a.run(ctx, s)
}

// findOrCreate replaces an exited session of that name, as one is left by a reboot.
func (r *request) findOrCreate(name string) (*sessions.Session, error) {
	spec := r.defaultSpec()
	spec.Name = name
	s, err := r.session(keys.View, name)
	switch {
	case errors.Is(err, sessions.ErrNotFound), err == nil && byChance(s, name):
		s, err = r.service.Create(r.Caller, spec)
	case err == nil && s.Info().State == sessions.Exited && s.Info().Name == name:
		return r.replace(s, spec)
	}
	if errors.Is(err, sessions.ErrNameTaken) {
		return r.session(keys.View, name) // Someone else was creating it too.
	}
	return s, err
}

// choose asks which session to join, unless there is nothing to choose between.
func (v *attachVerb) choose(ctx context.Context, a *attachment) (*sessions.Session, error) {
	if err := a.authorize(keys.View, ""); err != nil {
		return nil, err
	}
	all := a.service.Visible(a.Caller)
	mayCreate := a.may(keys.Create, "")
	switch {
	case len(all) == 0 && v.Create:
		return a.service.Create(a.Caller, a.defaultSpec())
	case len(all) == 0:
		return nil, fmt.Errorf("%w: there are none to attach to", sessions.ErrNotFound)
	case len(all) == 1 && (!mayCreate || a.Terminal == nil):
		return a.session(keys.View, all[0].ID())
	case a.Terminal == nil:
		return nil, fmt.Errorf("there are %d sessions: name one, or use ssh -t to choose", len(all))
	}

	answer, err := a.ask(ctx, all, mayCreate)
	if err != nil {
		return nil, err
	}
	if number, err := strconv.Atoi(answer); err == nil && number >= 1 && number <= len(all) {
		answer = all[number-1].ID()
	}
	if answer == "c" && mayCreate {
		return a.service.Create(a.Caller, a.defaultSpec())
	}
	return a.session(keys.View, answer)
}

// ask lists choices and reads a line. The default is the one that was last active.
func (a *attachment) ask(ctx context.Context, choices []*sessions.Session, mayCreate bool) (string, error) {
	infos := infosOf(choices)
	rows := sessionRows(infos)
	rows[0] = slices.Insert(rows[0], 0, "")
	latest := 0
	for i, info := range infos {
		rows[i+1] = slices.Insert(rows[i+1], 0, strconv.Itoa(i+1))
		if info.State == sessions.Running && (infos[latest].State != sessions.Running || info.LastActivity.After(infos[latest].LastActivity)) {
			latest = i
		}
	}
	menu := cropLines(formatTable(rows), a.Terminal.Size().Cols)
	if err := errors.Join(a.deliver(nil, typeOnlyEvent{"prompt"}), a.printf("%s", menu)); err != nil {
		return "", err
	}
	prompt := fmt.Sprintf("Number or name [%d]: ", latest+1)
	if mayCreate {
		prompt = fmt.Sprintf("Number, name, or c for a new session [%d]: ", latest+1)
	}
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.input.reader(ctx), a.Stdout}, prompt).ReadLine()
	if errors.Is(err, io.EOF) {
		return "", errors.Join(a.printf("\n"), exitWith(0))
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
