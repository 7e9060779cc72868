package verbs

import (
	"context"
	"strings"

	"github.com/panemux/panemux/keys"
)

type identityVerb struct {
	JSON bool `help:"Print JSON."`
}

func (v *identityVerb) run(_ context.Context, r *request) error {
	if err := r.authorize(keys.View, ""); err != nil {
		return err
	}
	can, allowed := map[keys.Action]bool{}, []string{string(keys.View)}
	for _, action := range []keys.Action{keys.Type, keys.Create, keys.Manage, keys.Share, keys.Files, keys.Host} {
		if can[action] = r.may(action, r.Session); can[action] {
			allowed = append(allowed, string(action))
		}
	}
	if v.JSON {
		return r.printJSON(map[string]any{
			"name": r.Name, "role": r.Role, "session": r.Session, "can": can,
			"home": r.service.Launcher.Home(), "version": r.service.Version, "ssh": r.service.Addresses.sshCommand(""),
		})
	}
	return r.printf("%s (%s) may: %s\n", printable(r.Name), r.Role, strings.Join(allowed, ", "))
}
