package verbs

import (
	"context"
	"slices"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/sessions"
)

type listVerb struct {
	fleetWide
	All       bool `help:"Also list the sessions that are only in the archive."`
	Attention bool `help:"List only the sessions that need you."`
	JSON      bool `help:"Print a JSON array."`
}

func (v *listVerb) run(ctx context.Context, r *request) error {
	all, err := r.service.List(r.caller)
	if all = r.concerned(all); v.All {
		archived, lacking := r.service.ListArchived(ctx, r.caller, r.on)
		for _, failure := range lacking {
			r.Warnf("some archived sessions are lacking: %v", failure)
		}
		all = slices.Insert(all, 0, archived...)
	}
	if v.Attention {
		all = slices.DeleteFunc(all, func(s sessions.Info) bool { return s.Attention == nil })
	}
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(all)
	}
	return r.printTable(console.SessionRows(all))
}
