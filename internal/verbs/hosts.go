package verbs

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/roster"
)

type hostsVerb struct {
	fleetWide
	JSON bool `help:"Print a JSON array."`
}

func (v *hostsVerb) run(_ context.Context, r *request) error {
	hosts, _, err := r.hosts()
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(hosts)
	}
	rows := [][]string{{"NAME", "STATE", "SESSIONS", "VERSION", "LAST SEEN"}}
	for _, host := range hosts {
		state, seen := "offline", "never"
		if host.LastSeen != nil {
			seen = console.Ago(*host.LastSeen)
		}
		if host.Online {
			state, seen = "online", "now"
		}
		rows = append(rows, []string{host.Name, state, strconv.Itoa(host.Sessions), cmp.Or(host.Version, "-"), seen})
	}
	if r.service.Home != "" {
		rows[0] = append(rows[0], "HUB")
		for i, host := range hosts {
			rows[i+1] = append(rows[i+1], cmp.Or(host.Hub, "-"))
		}
	}
	return r.printTable(rows)
}

// hosts returns those that the call is about.
func (r *request) hosts() ([]roster.Host, <-chan struct{}, error) {
	hosts, changed, err := r.service.Hosts(r.caller)
	return slices.DeleteFunc(hosts, func(host roster.Host) bool { return !r.concerns(host.Name) }), changed, err
}

// concerns reports whether the call is about a host, or with "" about this machine.
func (r *request) concerns(host string) bool { return r.on == "" || r.on == host }
