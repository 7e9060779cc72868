package verbs

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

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
	if err := r.authorize(keys.Administer, ""); err != nil {
		return err
	}
	if err := checkNameGiven("token", v.Action, v.Name); err != nil {
		return err
	}
	switch v.Action {
	case "add":
		return v.add(r)
	case "remove":
		return v.remove(r)
	}
	return v.list(r)
}

func (v *tokenVerb) add(r *request) error {
	info, token, err := r.service.Keys.AddToken(v.Name, v.Role, time.Duration(v.Expires))
	if err != nil {
		return err
	}
	r.record("token", "", fmt.Sprintf("add %s %s, expires %s", info.Name, info.Role, until(info.ExpiresAt)))
	if v.JSON {
		return r.printJSON(struct {
			keys.TokenInfo
			Token string `json:"token"`
		}{info, token})
	}
	if r.Terminal != nil {
		r.warnf("keep this %s's token; it cannot be shown again", info.Role)
	}
	return r.printf("%s\n", token)
}

func (v *tokenVerb) remove(r *request) error {
	if err := r.service.Keys.RemoveToken(v.Name); err != nil {
		return err
	}
	r.record("token", "", "remove "+v.Name)
	return nil
}

func (v *tokenVerb) list(r *request) error {
	list := r.service.Keys.Tokens()
	if v.JSON {
		return r.printJSON(list)
	}
	rows := [][]string{{"NAME", "ROLE", "CREATED", "EXPIRES"}}
	for _, token := range list {
		rows = append(rows, []string{token.Name, string(token.Role), ago(token.CreatedAt), until(token.ExpiresAt)})
	}
	return r.printTable(rows)
}

// A lifetime is a positive duration, which may also be given in days.
type lifetime time.Duration

func (l *lifetime) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16) // any more could overflow
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d <= 0 {
		return fmt.Errorf("%.40q is not a time to come, such as 90s, 30m, 12h or 7d", text)
	}
	*l = lifetime(d)
	return nil
}

// until shows a time of expiry. It names its zone, since the caller may be in another.
func until(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime + " MST")
}
