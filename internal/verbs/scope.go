package verbs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/keys"
)

type scopeFlag struct {
	Hosts []string `sep:"none" placeholder:"HOST,..." help:"For add, on a hub: limit it to these hosts, such as 'ci-*,web1'. It then gives nothing on the hub itself."`
}

// scope warns of each name that is no host's yet, since it may be mistyped.
func (f scopeFlag) scope(r *request) (keys.Scope, error) {
	if len(f.Hosts) == 0 {
		return "", nil
	}
	scope, err := keys.ParseScope(strings.Join(f.Hosts, ","))
	if err != nil {
		return "", fmt.Errorf("--hosts: %w", err)
	}
	hosts, _, err := r.service.Hosts(r.caller)
	for pattern := range strings.SplitSeq(string(scope), ",") {
		if !slices.ContainsFunc(hosts, func(host roster.Host) bool { return keys.Scope(pattern).Has(host.Name) }) {
			r.Warnf("no host matches %s yet", pattern)
		}
	}
	return scope, err
}
