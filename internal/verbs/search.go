package verbs

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/archive/grep"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
)

// statusNoMatch is grep's.
const statusNoMatch = 1

type searchVerb struct {
	fleetWide
	Pattern     string   `arg:"" help:"A regular expression, in RE2's syntax, to match against each line."`
	IDs         []string `arg:"" optional:"" name:"id" help:"The sessions (default: all, closed ones too)."`
	IgnoreCase  bool     `short:"i" help:"Match in either case."`
	Fixed       bool     `short:"F" help:"Take the pattern as plain text."`
	Context     count    `short:"C" placeholder:"N" help:"Show N lines on each side."`
	Max         *count   `short:"m" placeholder:"N" help:"Stop after N matching lines."`
	MaxEach     *count   `placeholder:"N" help:"Go on to the next session after N matching lines."`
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
	if _, err := v.search(); err != nil {
		return err
	}
	machines, whole, err := v.searchers(r)
	if err != nil {
		return err
	}
	out := &hitPrinter{linePrinter: linePrinter{request: r}, verb: v}
	if len(machines) == 1 && machines[0].host == "" {
		pause := func() { _ = out.flush() } // It keeps its error.
		err = v.searchHere(ctx, r, v.IDs, pause, func(found hit) bool {
			out.print(found)
			return !out.done()
		})
	} else {
		err = v.searchAcross(ctx, r, machines, whole, out)
	}
	if err = errors.Join(err, out.flush()); err == nil && out.found == 0 {
		return &service.ExitError{Status: statusNoMatch}
	}
	return err
}

// searchHere calls pause before each stretch of work that may find nothing.
func (v *searchVerb) searchHere(ctx context.Context, r *request, refs []string, pause func(), yield func(hit) bool) error {
	search, err := v.search()
	if err != nil {
		return err
	}
	outputs, err := r.service.Outputs(r.caller, refs)
	if err != nil {
		return err
	}
	search.Pause = pause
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
		var hits count
		for found, err := range search.In(ctx, output.Reader, want) {
			if err != nil || !yield(hit{output.Session, found}) {
				return err
			}
			if hits++; v.MaxEach != nil && hits == *v.MaxEach {
				break
			}
		}
	}
	return nil
}

func (v *searchVerb) search() (*archive.Search, error) {
	switch {
	case (v.Since != 0 || v.Until != nil) && len(v.IDs) != 1:
		return nil, errors.New("search --since and --until are offsets in one session, so name exactly one")
	case v.Context > archive.MaxContext:
		return nil, fmt.Errorf("search -C shows at most %d lines on each side; logs --text has the rest", archive.MaxContext)
	case v.Max != nil && *v.Max == 0:
		return nil, errors.New("search --max must be at least 1")
	case v.MaxEach != nil && *v.MaxEach == 0:
		return nil, errors.New("search --max-each must be at least 1")
	}
	text := v.Pattern
	if v.Fixed {
		text = regexp.QuoteMeta(text)
	}
	pattern, err := grep.Compile(text, v.IgnoreCase)
	return &archive.Search{Pattern: pattern, Context: int(v.Context), OldestFirst: v.OldestFirst}, err
}

// A hitPrinter prints hits, until it has enough.
type hitPrinter struct {
	linePrinter
	verb  *searchVerb
	found int
}

func (p *hitPrinter) done() bool {
	return p.err != nil || p.verb.Max != nil && p.found >= int(*p.verb.Max)
}

// print follows grep: a colon after the session's name marks a match, and a dash a line beside one.
func (p *hitPrinter) print(found hit) {
	if p.found++; p.text.Len() >= printSize {
		_ = p.flush() // It keeps its error.
	}
	if session := found.session; p.verb.JSON {
		p.encode(jsonHit{
			ID: session.ID, Name: session.Name, Host: session.Host,
			jsonLine: jsonLine{string(found.Text), found.Offset, found.Time}, Before: found.Before, After: found.After,
		})
		return
	}
	name := quote.Printable(found.session.Label())
	if p.verb.Context > 0 && p.found > 1 {
		p.text.WriteString("--\n")
	}
	for _, line := range found.Before {
		fmt.Fprintf(&p.text, "%s-%s\n", name, line)
	}
	fmt.Fprintf(&p.text, "%s:%s\n", name, found.Text)
	for _, line := range found.After {
		fmt.Fprintf(&p.text, "%s-%s\n", name, line)
	}
}
