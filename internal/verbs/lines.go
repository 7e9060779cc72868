package verbs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/sessions"
)

// printSize is how much text is gathered for one write.
const printSize = 32 << 10

// A count is a number of lines.
type count int

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 31)
	if err != nil {
		return fmt.Errorf("%.40q is not a count, such as 0 or 20", text)
	}
	*c = count(n)
	return nil
}

// A linePrinter prints a session's lines. After a failure it prints nothing more, and flush says why.
type linePrinter struct {
	*request
	json bool

	text bytes.Buffer
	gap  archive.Range // not yet told, since the next may adjoin it
	err  error
}

type jsonLine struct {
	Line   string    `json:"line"`
	Offset int64     `json:"offset"`
	Time   time.Time `json:"time"`
}

func (p *linePrinter) printAll(lines iter.Seq2[archive.Line, error]) error {
	for line, err := range lines {
		if err != nil {
			return err
		}
		if p.print(line); p.err != nil {
			break
		}
	}
	return nil
}

func (p *linePrinter) print(line archive.Line) {
	if !p.gap.IsEmpty() && p.gap.To == line.Gap.From {
		p.gap.To = line.Gap.To
		return
	}
	if !p.gap.IsEmpty() || p.text.Len() >= printSize {
		_ = p.flush() // It keeps its error.
	}
	switch p.gap = line.Gap; {
	case !p.gap.IsEmpty():
	case p.json:
		p.encode(jsonLine{string(line.Text), line.Offset, line.Time})
	default:
		p.text.Write(line.Text)
		p.text.WriteByte('\n')
	}
}

func (p *linePrinter) encode(value any) {
	_ = json.NewEncoder(&p.text).Encode(value) // Lines have nothing that JSON cannot hold.
}

func (p *linePrinter) flush() error {
	if !p.gap.IsEmpty() && p.json {
		p.encode(map[string]archive.Range{"gap": p.gap})
	}
	if p.err == nil && p.text.Len() > 0 {
		_, p.err = p.Out.Write(p.text.Bytes())
	}
	if !p.gap.IsEmpty() && !p.json {
		p.WarnGap(sessions.Gap(p.gap))
	}
	p.text.Reset()
	p.gap = archive.Range{}
	return p.err
}
