package verbs

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/panemux/panemux/internal/layout"
	"github.com/panemux/panemux/internal/sys/quote"
)

type layoutVerb struct {
	fleetWide
	ID     string `arg:"" help:"The session."`
	Beside string `xor:"change" placeholder:"OTHER" help:"Move it to the right of that session."`
	Below  string `xor:"change" placeholder:"OTHER" help:"Move it below that session."`
	Alone  bool   `xor:"change" help:"Take it out of its layout."`
	Even   bool   `xor:"change" help:"Give the panes of its layout equal shares."`
	Set    string `xor:"change" placeholder:"JSON" help:"Replace its layout with this one, in the form that --json prints."`
	JSON   bool   `help:"Print the layout as JSON, after any change."`
}

func (v *layoutVerb) run(_ context.Context, r *request) error {
	v.ID, v.Beside, v.Below = r.onHost(v.ID), r.onHost(v.Beside), r.onHost(v.Below)
	changed, err := v.change(r)
	if err != nil || changed && !v.JSON {
		return err
	}
	tree, err := r.service.Layout(r.caller, v.ID)
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(tree)
	}
	return r.Printf("%s", r.outline(tree, 0))
}

func (v *layoutVerb) change(r *request) (changed bool, err error) {
	switch {
	case v.Beside != "":
		return true, r.service.Place(r.caller, v.ID, v.Beside, layout.Row)
	case v.Below != "":
		return true, r.service.Place(r.caller, v.ID, v.Below, layout.Column)
	case v.Alone:
		return true, r.service.Reshape(r.caller, v.ID, layout.Tree.Without)
	case v.Even:
		return true, r.service.Reshape(r.caller, v.ID, func(tree layout.Tree, _ string) layout.Tree { return tree.Even() })
	case v.Set != "":
		var tree layout.Tree
		if err := json.Unmarshal([]byte(v.Set), &tree); err != nil {
			return false, fmt.Errorf("--set is not a layout in JSON: %w", err)
		}
		return true, r.service.SetLayout(r.caller, v.ID, tree)
	}
	return false, nil
}

// outline has a line for each split and each session, indented by its depth.
func (r *request) outline(tree layout.Tree, depth int) string {
	var text strings.Builder
	text.WriteString(strings.Repeat("  ", depth))
	if depth > 0 {
		fmt.Fprintf(&text, "%.0f%% ", 100*tree.Size)
	}
	label := string(tree.Split)
	if !tree.IsSplit() {
		session, _ := r.service.Describe(r.caller, tree.Session) // It may have gone since.
		label = strings.TrimSpace(tree.Session + " " + quote.Printable(session.Name))
	}
	text.WriteString(label + "\n")
	for _, child := range tree.Children {
		text.WriteString(r.outline(child, depth+1))
	}
	return text.String()
}
