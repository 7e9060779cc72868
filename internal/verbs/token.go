package verbs

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/keys"
)

type tokenVerb struct {
	Action  string    `arg:"" enum:"add,list,remove" default:"list" help:"add, list or remove."`
	Name    string    `arg:"" optional:"" help:"The token's name."`
	Role    keys.Role `enum:"owner,watcher,host" default:"owner" help:"For add: owner, watcher, or host for a machine that is to join this one as NAME."`
	Many    bool      `help:"With --role host: any number of machines may join, as NAME-xxxx, and are forgotten when they leave."`
	Expires lifetime  `placeholder:"DURATION" help:"For add: how long the token lasts, such as 12h or 30d (default: until it is removed)."`
	scopeFlag
	JSON bool `help:"Print JSON."`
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
	if v.Role == keys.Machine {
		return v.addForHost(r, admin)
	}
	if v.Many {
		return errors.New("token add --many needs --role host")
	}
	hosts, err := v.scope(r)
	if err != nil {
		return err
	}
	info, token, err := admin.AddToken(v.Name, v.Role, hosts, time.Duration(v.Expires))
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

// addForHost prints the line that joins a machine.
func (v *tokenVerb) addForHost(r *request, admin *service.Administrator) error {
	if len(v.Hosts) > 0 {
		return errors.New("--hosts is for an owner's or a watcher's token; a host's may only join")
	}
	address := strings.TrimSuffix(r.service.Addresses.WebURL, "/")
	if address == "" {
		return errors.New("hosts join through the HTTP door, which this server has off")
	}
	info, token, err := admin.AddHostToken(v.Name, v.Many, time.Duration(v.Expires))
	if err != nil {
		return err
	}
	command := "PANEMUX_JOIN_TOKEN=" + token + " " + quote.Line("panemux", "serve", "--daemon", "--join", address)
	if v.JSON {
		return r.printJSON(struct {
			keys.TokenInfo
			Token   string `json:"token"`
			Command string `json:"command"`
		}{info, token, command})
	}
	if isLoopbackURL(address) {
		r.Warnf("that address works only on the server's own machine; see --http and --public-url of serve")
	}
	if r.Terminal != nil {
		r.Warnf("run this on the host; its token cannot be shown again")
	}
	return r.Printf("%s\n", command)
}

func (v *tokenVerb) list(r *request, list []keys.TokenInfo) error {
	if v.JSON {
		return r.printJSON(list)
	}
	rows := [][]string{{"NAME", "ROLE", "CREATED", "EXPIRES"}}
	for _, token := range list {
		role := service.Rights(token.Role, token.Hosts)
		if token.Many {
			role += ", many"
		}
		rows = append(rows, []string{token.Name, role, console.Ago(token.CreatedAt), service.Expiry(token.ExpiresAt)})
	}
	return r.printTable(rows)
}
