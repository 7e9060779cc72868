package keys

import (
	"fmt"
	"net"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An addressList is the value of from=.
type addressList []addressPattern

type addressPattern struct {
	negated  bool
	network  netip.Prefix
	wildcard string // used if network is not valid
}

// addressWildcard tells 10.0.*.? and 2001:db8:* from host names, which we do not look up.
var addressWildcard = regexp.MustCompile(`^([0-9.*?]+|[0-9a-f*?]*:[0-9a-f:.*?]*)$`)

func parseAddressList(value string) (addressList, error) {
	var list addressList
	for item := range strings.SplitSeq(value, ",") {
		var p addressPattern
		item, p.negated = strings.CutPrefix(strings.ToLower(item), "!")
		if strings.ContainsAny(item, "*?") && addressWildcard.MatchString(item) {
			p.wildcard = item
		} else {
			var err error
			if p.network, err = parseNetwork(item); err != nil {
				return nil, err
			}
		}
		list = append(list, p)
	}
	return list, nil
}

// parseNetwork parses an address or a CIDR block.
func parseNetwork(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		return netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, fmt.Errorf("%q is not an IP address or network (host names are not looked up)", text)
	}
	if network != network.Masked() {
		return network, fmt.Errorf("%q has bits set beyond its mask; the network is %s", text, network.Masked())
	}
	return network, nil
}

// allows reports whether a pattern matches addr and no negated one does.
func (list addressList) allows(addr netip.Addr) bool {
	allowed := false
	for _, p := range list {
		if p.matches(addr) {
			if p.negated {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

func (p addressPattern) matches(addr netip.Addr) bool {
	if p.network.IsValid() {
		return p.network.Contains(addr)
	}
	return addr.IsValid() && matchWildcard(p.wildcard, addr.String())
}

// matchWildcard knows only * and ?, as ssh_config(5) does.
func matchWildcard(pattern, text string) bool {
	matched, _ := path.Match(strings.NewReplacer(`\`, `\\`, `[`, `\[`).Replace(pattern), text)
	return matched
}

// endpoints are the values of permitopen= or permitlisten=. Nil permits everything.
type endpoints []endpoint

type endpoint struct{ host, port string }

func (list *endpoints) add(value string) error {
	host, port, err := net.SplitHostPort(value)
	if err != nil {
		return fmt.Errorf("%q is not HOST:PORT", value)
	}
	if port != "*" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return fmt.Errorf("%q is not a port number or *", port)
		}
		port = strconv.FormatUint(number, 10)
	}
	*list = append(*list, endpoint{host, port})
	return nil
}

// allows reports whether target is on the list. A socket's path never is.
func (list endpoints) allows(target string, hostMatches func(permitted, host string) bool) bool {
	if list == nil {
		return true
	}
	host, port, err := net.SplitHostPort(target)
	if err != nil || strings.Contains(target, "/") {
		return false
	}
	return slices.ContainsFunc(list, func(e endpoint) bool {
		return (e.port == "*" || e.port == port) && hostMatches(e.host, host)
	})
}

func matchOpenHost(permitted, host string) bool { return permitted == "*" || permitted == host }

func matchListenHost(permitted, host string) bool {
	return matchWildcard(permitted, strings.ToLower(host))
}
