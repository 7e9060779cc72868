package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/cmd/panemux/internal/config"
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/internal/attention/delivery"
	"github.com/panemux/panemux/internal/attention/push"
	"github.com/panemux/panemux/internal/attention/webhook"
	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type attentionFlags struct {
	Rules         string `type:"path" placeholder:"DIR" help:"Your own rules for programs' statuses (default: rules, beside the configuration file)."`
	Webhook       string `placeholder:"URL" help:"Where to POST each mark that nobody is looking at."`
	WebhookFormat string `default:"json" enum:"json,ntfy" help:"json, which Slack takes too, or ntfy."`

	unmarked []string // reasons
}

// alerts are the ways in which marks leave the server.
type alerts struct {
	board    attention.Config
	webhook  *delivery.Queue // nil if there is none
	push     *push.Store
	keys     *keys.Store
	ledger   *ledger.Ledger         // nil unless it is one of several hubs
	webURL   atomic.Pointer[string] // once the doors are open
	warnings []string
}

// openAlerts comes before the sessions are opened. A bad rule file is only a warning, as they may be waiting for a server.
func (c *serveCommand) openAlerts(sv *service.Service, dir stateDir) (a *alerts, err error) {
	a = &alerts{keys: sv.Keys}
	if c.Webhook != "" {
		if a.webhook, err = webhook.New(c.Webhook, c.WebhookFormat, sv.Log); err != nil {
			return nil, err
		}
	}
	a.push = push.Open(string(dir), func(credential string) bool {
		return sv.Keys.RoleOf(credential) == keys.Owner && (c.NoAuth || credential != keys.Anonymous().Handle())
	}, sv.Log)
	a.board = attention.Config{Dir: string(dir), Rules: a.loadRules(c.rulesDir(), sv.Log), Log: sv.Log, Started: time.Now(), Unmarked: c.unmarked, Marked: a.postOwn}
	return a, nil
}

func (c *serveCommand) rulesDir() string {
	if file := cmp.Or(c.Config, config.DefaultPath()); c.Rules == "" && file != "" {
		return filepath.Join(filepath.Dir(file), "rules")
	}
	return c.Rules
}

func (a *alerts) loadRules(dir string, log *slog.Logger) *status.Rules {
	rules, problems := status.Load(dir)
	for _, problem := range problems {
		log.Warn("a rule file is left out", "cause", problem)
		a.warnings = append(a.warnings, "a rule file is left out: "+problem.Error())
	}
	return rules
}

// postOwn leaves the marks of one of several hubs to come by its link, as a host's do.
func (a *alerts) postOwn(session sessions.Info, stands func() bool) {
	if a.ledger == nil {
		a.post(session, stands)
	}
}

func (a *alerts) post(session sessions.Info, stands func() bool) {
	if a.ledger != nil {
		stands = a.onOneHub(session, stands)
	}
	alert := delivery.Alert{Session: session, Stands: stands, URL: func() string {
		if page := a.webURL.Load(); page != nil && *page != "" {
			return *page + "s/" + session.ID
		}
		return ""
	}}
	alert.KeptFrom = func(credential string) bool { return !a.keys.Shows(credential, session.ID) }
	if a.push.Post(alert); a.webhook != nil {
		a.webhook.Post(alert)
	}
}

// onOneHub makes a mark stand only on the first hub that is about to deliver it. Without NATS, twice is better than never.
func (a *alerts) onOneHub(session sessions.Info, stands func() bool) func() bool {
	ours := sync.OnceValue(func() bool {
		if a.ledger.Ready() != nil {
			return true
		}
		first, err := a.ledger.Claim(fmt.Sprint("mark ", session.ID, " ", session.Attention.Time.UnixNano()))
		return first || err != nil
	})
	return func() bool { return stands() && ours() }
}

func (a *alerts) close() {
	if a.push.Close(); a.webhook != nil {
		a.webhook.Close()
	}
}
