package verbs

import (
	"context"
	"errors"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
)

type loginsVerb struct {
	Action string `arg:"" enum:"list,end" default:"list" help:"list or end."`
	Login  string `arg:"" optional:"" help:"For end: a login's id, or an e-mail address for all of that person's."`
	JSON   bool   `help:"Print a JSON array."`
}

func (v *loginsVerb) run(_ context.Context, r *request) error {
	admin, err := r.service.Administer(r.caller)
	switch {
	case err != nil:
		return err
	case v.Action == "end" && v.Login == "":
		return errors.New("logins end needs a login's id, or an e-mail address")
	case v.Action == "end":
		return admin.EndLogins(v.Login)
	case v.Login != "":
		return errors.New("logins list takes no argument")
	case v.JSON:
		return r.printJSON(admin.Logins())
	}
	rows := [][]string{{"ID", "WHO", "ROLE", "CREATED", "EXPIRES"}}
	for _, login := range admin.Logins() {
		rows = append(rows, []string{login.ID, login.Email, service.Rights(login.Role, login.Hosts), console.Ago(login.CreatedAt), service.Expiry(login.ExpiresAt)})
	}
	return r.printTable(rows)
}
