package keys

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A Policy says which of an OpenID provider's people may log in, and as what.
type Policy struct {
	Issuer string
	// Rules are tried in order, and the first that matches applies.
	Rules     []Rule
	LoginLife time.Duration
}

// A Rule gives rights to one e-mail address, to a domain's, or to a group. [ParseRule] makes one.
type Rule struct {
	address string // or "@" and a domain
	group   string
	role    Role
	hosts   Scope
}

const groupPrefix = "group:"

// ParseRule reads WHO=ROLE or WHO=ROLE:HOSTS, where WHO is ann@example.com, @example.com or group:NAME.
func ParseRule(text string) (r Rule, err error) {
	i := strings.LastIndexByte(text, '=') // A group's name may have one.
	if i < 0 {
		return r, errors.New("a rule is WHO=ROLE or WHO=ROLE:HOSTS, such as @example.com=watcher or group:ci=owner:ci-*")
	}
	role, hosts, scoped := strings.Cut(text[i+1:], ":")
	if r.role = Role(strings.TrimSpace(role)); r.role != Owner && r.role != Watcher {
		return r, fmt.Errorf("the role must be %s or %s, not %.40q", Owner, Watcher, r.role)
	}
	if scoped {
		if r.hosts, err = ParseScope(hosts); err != nil {
			return r, err
		}
	}
	who := strings.TrimSpace(text[:i])
	if group, ok := strings.CutPrefix(who, groupPrefix); ok && group != "" {
		r.group = strings.TrimSpace(group)
		return r, nil
	}
	if r.address = foldAddress(who); !isAddress("a"+who) || strings.ContainsAny(who, "*,") {
		return r, fmt.Errorf("%.80q is not ann@example.com, @example.com or group:NAME", who)
	}
	return r, nil
}

func (r Rule) matches(p Person) bool {
	switch {
	case r.group != "":
		return slices.Contains(p.Groups, r.group)
	case strings.HasPrefix(r.address, "@"):
		return strings.HasSuffix(p.Email, r.address)
	}
	return p.Email == r.address
}

// NamesGroups reports whether a person's groups can matter.
func (p *Policy) NamesGroups() bool {
	return slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.group != "" })
}

// ruleFor finds none under a nil policy, or for a person of another provider.
func (p *Policy) ruleFor(person Person) (_ Rule, found bool) {
	if p == nil || p.Issuer != person.Issuer {
		return Rule{}, false
	}
	i := slices.IndexFunc(p.Rules, func(r Rule) bool { return r.matches(person) })
	if i < 0 {
		return Rule{}, false
	}
	return p.Rules[i], true
}

// relevant leaves of a person's groups, which may be thousands, those that a rule names.
func (p *Policy) relevant(groups []string) (named []string) {
	for _, r := range p.Rules {
		if r.group != "" && slices.Contains(groups, r.group) {
			named = append(named, r.group)
		}
	}
	return named
}

const maxAddressLength = 254

// isAddress takes just one @, so that an address is in no domain but the one that it seems to be in.
func isAddress(text string) bool {
	local, domain, _ := strings.Cut(text, "@")
	return local != "" && domain != "" && len(text) <= maxAddressLength && !strings.Contains(domain, "@") &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
}

// foldAddress folds only ASCII. By Unicode's rules, an address with a Kelvin sign would be that of someone with a k.
func foldAddress(address string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, address)
}
