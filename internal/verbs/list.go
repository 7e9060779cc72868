package verbs

import (
	"context"

	"github.com/panemux/panemux/internal/console"
)

type listVerb struct {
	All  bool `help:"Also list the sessions that are only in the archive."`
	JSON bool `help:"Print a JSON array."`
}

func (v *listVerb) run(_ context.Context, r *request) error {
	all, err := r.service.List(r.caller)
	if v.All {
		all = append(r.service.ListArchived(r.caller), all...)
	}
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(all)
	}
	return r.printTable(console.SessionRows(all))
}
