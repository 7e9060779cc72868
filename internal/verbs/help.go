package verbs

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Hints end the list of verbs.
const Hints = `
ID is a session's id, a unique start of one, or its name; on a hub, also HOST/ID. "help VERB" shows a verb's flags.
While attached, Ctrl-\ then d detaches, c opens a new session, s switches, % and " split,
and ? lists the other keys.
`

type helpVerb struct {
	fleetWide
	Verb string `arg:"" optional:"" help:"The verb to explain."`
}

func (v *helpVerb) run(_ context.Context, r *request) error { return Help(r.Out, v.Verb) }

// AsksForHelp reports whether a verb's arguments hold -h or --help as a flag.
func AsksForHelp(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--help") || slices.Contains(args, "-h")
}

// Help explains one verb, or with an empty name lists them all. It needs no server.
func Help(w io.Writer, name string) error {
	if name == "" {
		var text strings.Builder
		text.WriteString("Verbs, as in `ssh HOST VERB` or `panemux VERB`:\n\n")
		for _, row := range table {
			fmt.Fprintf(&text, "  %-10s %s\n", row.name, row.summary)
		}
		_, err := io.WriteString(w, text.String()+Hints)
		return err
	}
	parser, err := Grammar(name, w)
	if err != nil {
		return err
	}
	usage, err := kong.Trace(parser, nil)
	if err != nil {
		return err
	}
	return usage.PrintUsage(false)
}
