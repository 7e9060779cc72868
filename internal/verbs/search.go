package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/archive/grep"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/sessions"
)

// statusNoMatch is grep's.
const statusNoMatch = 1

type searchVerb struct {
	Pattern     string   `arg:"" help:"A regular expression, in RE2's syntax, to match against each line."`
	IDs         []string `arg:"" optional:"" name:"id" help:"The sessions (default: all, closed ones too)."`
	IgnoreCase  bool     `short:"i" help:"Match in either case."`
	Fixed       bool     `short:"F" help:"Take the pattern as plain text."`
	Context     count    `short:"C" placeholder:"N" help:"Show N lines on each side."`
	Max         *count   `short:"m" placeholder:"N" help:"Stop after N matching lines."`
	OldestFirst bool     `help:"Take each session's lines from its start."`
	Since       int64    `placeholder:"OFFSET" help:"In one session: start at this offset."`
	Until       *int64   `placeholder:"OFFSET" help:"In one session: stop at this offset."`
	JSON        bool     `help:"Print each match as a line of JSON, with its offset and time."`
}

type jsonHit struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Host string `json:"host"`
	jsonLine
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

func (v *searchVerb) run(ctx context.Context, r *request) error {
	search, err := v.search()
	if err != nil {
		return err
	}
	outputs, err := r.service.Outputs(r.caller, v.IDs)
	if err != nil {
		return err
	}
	p, found := &linePrinter{request: r}, 0
	search.Pause = func() { _ = p.flush() } // It keeps its error.
	defer search.Pause()
	for output := range outputs {
		want, err := output.Between(v.Since, v.Until)
		if err != nil {
			return err
		}
		if len(v.IDs) > 0 && !v.JSON { // Of all sessions, some have always lost their start to a quota.
			search.Gone = func(gap archive.Range) {
				r.Warnf("gap: the output of %s from offset %d to %d is gone", console.Label(output.Session), gap.From, gap.To)
			}
		}
		for hit, err := range search.In(ctx, output.Reader, want) {
			if err != nil {
				return err
			}
			v.print(p, output.Session, hit, found == 0)
			if found++; p.err != nil || v.Max != nil && found == int(*v.Max) {
				return p.flush()
			}
		}
	}
	if found == 0 {
		return &service.ExitError{Status: statusNoMatch}
	}
	return p.flush()
}

func (v *searchVerb) search() (*archive.Search, error) {
	switch {
	case (v.Since != 0 || v.Until != nil) && len(v.IDs) != 1:
		return nil, errors.New("search --since and --until are offsets in one session, so name exactly one")
	case v.Context > archive.MaxContext:
		return nil, fmt.Errorf("search -C shows at most %d lines on each side; logs --text has the rest", archive.MaxContext)
	case v.Max != nil && *v.Max == 0:
		return nil, errors.New("search --max must be at least 1")
	case v.Fixed:
		v.Pattern = regexp.QuoteMeta(v.Pattern)
	}
	pattern, err := grep.Compile(v.Pattern, v.IgnoreCase)
	return &archive.Search{Pattern: pattern, Context: int(v.Context), OldestFirst: v.OldestFirst}, err
}

// print follows grep: a colon after the session's name marks a match, and a dash a line beside one.
func (v *searchVerb) print(p *linePrinter, session sessions.Info, hit archive.Hit, first bool) {
	if p.text.Len() >= printSize {
		_ = p.flush() // It keeps its error.
	}
	if v.JSON {
		p.encode(jsonHit{
			ID: session.ID, Name: session.Name, jsonLine: jsonLine{string(hit.Text), hit.Offset, hit.Time}, Before: hit.Before, After: hit.After,
		})
		return
	}
	name := console.Printable(cmp.Or(session.Name, session.ID))
	if v.Context > 0 && !first {
		p.text.WriteString("--\n")
	}
	for _, line := range hit.Before {
		fmt.Fprintf(&p.text, "%s-%s\n", name, line)
	}
	fmt.Fprintf(&p.text, "%s:%s\n", name, hit.Text)
	for _, line := range hit.After {
		fmt.Fprintf(&p.text, "%s-%s\n", name, line)
	}
}
