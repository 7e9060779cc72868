package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"unicode"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/sessions"
)

// The most bytes of JSON in an excerpt, and the most items.
const (
	MaxExcerpt      = 16 << 20
	maxExcerptItems = 1 << 20
)

// An Excerpt is a use of an [archive.Source], as a hub puts it to a host. One field is set besides Session.
type Excerpt struct {
	Session  string         `json:"session"`
	Lines    *archive.Query `json:"lines,omitempty"`
	Commands bool           `json:"commands,omitempty"`
	Bounds   *archive.Range `json:"bounds,omitempty"`
	Find     *archive.Quest `json:"find,omitempty"`
}

type excerptLine struct {
	Text   string        `json:"t,omitempty"`
	Offset int64         `json:"o"`
	Gap    archive.Range `json:"gap,omitzero"`
}

// Browse returns the output of a viewer's session, here or on a host. A host's has no times, and of commands only their offsets.
func (sv *Service) Browse(c Caller, v Viewer) (archive.Source, error) {
	host := v.Session().Host
	if host == "" {
		output, err := sv.Read(c, v.ID())
		return output.Reader, err
	}
	if _, err := sv.Host(c, host); err != nil {
		return nil, err
	}
	sv.Record(c, "logs", v.ID(), "on "+host)
	return hostArchive{sv.Links, c, host, v.ID()}, nil
}

// excerpt is a host's side of a hostArchive.
func (sv *Service) excerpt(ctx context.Context, c Caller, e Excerpt) (any, error) {
	output, err := sv.Read(c, e.Session)
	switch {
	case err != nil:
		return nil, err
	case e.Lines != nil:
		return encodeAll(output.Lines(ctx, *e.Lines), func(line archive.Line) any { return excerptLine{string(line.Text), line.Offset, line.Gap} })
	case e.Commands:
		return encodeAll(output.Commands(ctx), func(command archive.Command) any { return archive.Range{From: command.Since, To: command.Until} })
	case e.Bounds != nil:
		return output.Bounds(ctx, *e.Bounds)
	case e.Find == nil:
		return nil, errors.New("the hub has asked for no part of the archive")
	}
	offset, found, err := output.Find(ctx, *e.Find)
	if !found {
		return nil, err
	}
	return offset, nil
}

func encodeAll[T any](items iter.Seq2[T, error], tell func(T) any) (json.RawMessage, error) {
	array := []byte("[")
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		text, _ := json.Marshal(tell(item)) // It has only text and numbers.
		if array = append(append(array, text...), ','); len(array) >= MaxExcerpt {
			return nil, fmt.Errorf("%w: this part of the archive is over %d MiB; use logs", sessions.ErrLimit, MaxExcerpt>>20)
		}
	}
	return append(bytes.TrimSuffix(array, []byte(",")), ']'), nil
}

// A hostArchive is the archive of a host's session. The host does the searching, so only what is shown crosses the link.
type hostArchive struct {
	links         Links
	caller        Caller
	host, session string
}

func (a hostArchive) ask(ctx context.Context, e Excerpt, answer any) error {
	e.Session = a.session
	return a.links.Ask(ctx, a.caller, a.host, Question{Excerpt: &e}, answer)
}

// itemsOf decodes an array one item at a time, since a stranger's may have millions.
func itemsOf[Told, T any](ctx context.Context, a hostArchive, e Excerpt, take func(Told) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var array json.RawMessage
		err := a.ask(ctx, e, &array)
		items := json.NewDecoder(bytes.NewReader(array))
		_, _ = items.Token() // If it is no array, there are no more.
		for count := 0; err == nil && items.More(); count++ {
			var told Told
			if count == maxExcerptItems || items.Decode(&told) != nil {
				err = fmt.Errorf("host %s has sent a malformed part of its archive", a.host)
			} else if !yield(take(told), nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

func (a hostArchive) Lines(ctx context.Context, q archive.Query) iter.Seq2[archive.Line, error] {
	return itemsOf(ctx, a, Excerpt{Lines: &q}, func(line excerptLine) archive.Line {
		return archive.Line{Text: onlyStyled([]byte(line.Text)), Offset: max(line.Offset, 0), Gap: line.Gap}
	})
}

// styleOrControl matches a colour, a link, or failing those a control character other than a tab.
var styleOrControl = regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;\P{Cc}*(?:\x1b\\|\a)|[^\t\P{Cc}]`)

// onlyStyled leaves a true line as it is. A false one could have the emulator draw a thousand times its size.
func onlyStyled(line []byte) []byte {
	if !bytes.ContainsFunc(line, unicode.IsControl) {
		return line
	}
	return styleOrControl.ReplaceAllFunc(line, func(match []byte) []byte {
		if len(match) > 2 {
			return match
		}
		return []byte(string(unicode.ReplacementChar))
	})
}

func (a hostArchive) Commands(ctx context.Context) iter.Seq2[archive.Command, error] {
	return itemsOf(ctx, a, Excerpt{Commands: true}, func(output archive.Range) archive.Command {
		return archive.Command{Since: output.From, Until: output.To}
	})
}

func (a hostArchive) Bounds(ctx context.Context, want archive.Range) (bounds archive.Range, err error) {
	err = a.ask(ctx, Excerpt{Bounds: &want}, &bounds)
	return bounds, err
}

func (a hostArchive) Find(ctx context.Context, q archive.Quest) (offset int64, found bool, err error) {
	var at *int64
	if err = a.ask(ctx, Excerpt{Find: &q}, &at); err != nil || at == nil {
		return 0, false, err
	}
	return *at, true, nil
}
