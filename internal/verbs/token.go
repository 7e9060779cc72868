package verbs

import (
	"context"
	"time"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
)

type tokenVerb struct {
	Action  string    `arg:"" enum:"add,list,remove" default:"list" help:"add, list or remove."`
	Name    string    `arg:"" optional:"" help:"The token's name."`
	Role    keys.Role `enum:"owner,watcher" default:"owner" help:"For add: owner or watcher."`
	Expires lifetime  `placeholder:"DURATION" help:"For add: how long the token lasts, such as 12h or 30d (default: until it is removed)."`
	JSON    bool      `help:"Print JSON."`
}

func (v *tokenVerb) run(_ context.Context, r *request) error {
	admin, err := r.service.Administer(r.caller)
	if err != nil {
		return err
	}
	if err := checkNameGiven("token", v.Action, v.Name); err != nil {
		return err
	}
	switch v.Action {
	case "add":
		return v.add(r, admin)
	case "remove":
		return admin.RemoveToken(v.Name)
	}
	return v.list(r, admin.Tokens())
}

func (v *tokenVerb) add(r *request, admin *service.Administrator) error {
	info, token, err := admin.AddToken(v.Name, v.Role, time.Duration(v.Expires))
	if err != nil {
		return err
	}
	if v.JSON {
		return r.printJSON(struct {
			keys.TokenInfo
			Token string `json:"token"`
		}{info, token})
	}
	if r.Terminal != nil {
		r.Warnf("keep this %s's token; it cannot be shown again", info.Role)
	}
	return r.Printf("%s\n", token)
}

func (v *tokenVerb) list(r *request, list []keys.TokenInfo) error {
	if v.JSON {
		return r.printJSON(list)
	}
	rows := [][]string{{"NAME", "ROLE", "CREATED", "EXPIRES"}}
	for _, token := range list {
		rows = append(rows, []string{token.Name, string(token.Role), console.Ago(token.CreatedAt), service.Expiry(token.ExpiresAt)})
	}
	return r.printTable(rows)
}
