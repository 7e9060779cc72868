package verbs

import (
	"context"
	"os"
	"strings"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/keys"
)

type identityVerb struct {
	JSON bool `help:"Print JSON."`
}

func (v *identityVerb) run(_ context.Context, r *request) error {
	if err := r.service.Authorize(r.caller, keys.View, ""); err != nil {
		return err
	}
	can, allowed := map[keys.Action]bool{}, []string{string(keys.View)}
	for _, action := range []keys.Action{keys.Type, keys.Create, keys.Manage, keys.Share, keys.Files, keys.Host} {
		if can[action] = r.service.MaySomewhere(r.caller, action); can[action] {
			allowed = append(allowed, string(action))
		}
	}
	if v.JSON {
		var workspace, userHome string
		if r.caller.SeesHub() {
			workspace = r.service.Launcher.Home()
			userHome, _ = os.UserHomeDir()
		}
		return r.printJSON(map[string]any{
			"name": r.caller.Name, "role": r.caller.Role, "session": r.caller.Session, "hosts": r.caller.Scope(), "person": r.caller.IsPerson(), "can": can,
			"own_sessions": r.service.OffersOwnSessions(r.caller), "home": workspace, "user_home": userHome,
			"version": r.service.Version, "ssh": r.service.Addresses.SSHCommand(""),
		})
	}
	return r.Printf("%s (%s) may: %s\n", quote.Printable(r.caller.Name), service.Rights(r.caller.Role, r.caller.Scope()), strings.Join(allowed, ", "))
}
