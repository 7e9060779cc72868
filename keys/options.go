package keys

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// options are those of an authorized_keys line, with the meanings that sshd(8) gives them.
type options struct {
	limits
	authority  bool
	principals []string
	from       addressList
	expires    time.Time
}

// limits are what a key's options and certificate take away from its role.
type limits struct {
	forced       bool
	command      string
	noPTY        bool
	noForwarding bool
	noAgent      bool
	placeBound   bool // by from= or source-address
	open, listen endpoints
}

func (l limits) any() bool {
	return l.forced || l.noPTY || l.noForwarding || l.noAgent || l.placeBound || l.open != nil || l.listen != nil
}

var (
	errNotEnforced = errors.New("panemux does not enforce it")
	errRepeated    = errors.New("it may be given only once")
)

func parseOptions(words []string) (options, error) {
	var o options
	for _, word := range words {
		name, quoted, hasValue := strings.Cut(word, "=")
		var err error
		if hasValue {
			err = o.setValue(strings.ToLower(name), quoted)
		} else {
			err = o.setFlag(strings.ToLower(name))
		}
		if err != nil {
			return options{}, fmt.Errorf("option %.40q: %w", name, err)
		}
	}
	if o.principals != nil && !o.authority {
		return options{}, errors.New(`option "principals" needs cert-authority`)
	}
	return o, nil
}

// setFlag applies an option without a value. As in sshd, a later one undoes an earlier.
func (o *options) setFlag(name string) error {
	switch name {
	case "cert-authority":
		o.authority = true
	case "restrict":
		o.noPTY, o.noForwarding, o.noAgent = true, true, true
	case "pty", "no-pty":
		o.noPTY = name != "pty"
	case "port-forwarding", "no-port-forwarding":
		o.noForwarding = name != "port-forwarding"
	case "agent-forwarding", "no-agent-forwarding":
		o.noAgent = name != "agent-forwarding"
	case "x11-forwarding", "no-x11-forwarding", "user-rc", "no-user-rc":
		// Nobody gets X11 forwarding or ~/.ssh/rc.
	default:
		return errNotEnforced
	}
	return nil
}

func (o *options) setValue(name, quoted string) error {
	value, err := unquote(quoted)
	if err != nil {
		return err
	}
	switch name {
	case "command":
		if o.forced {
			return errRepeated
		}
		o.forced, o.command = true, value
	case "principals":
		if o.principals != nil {
			return errRepeated
		}
		o.principals = strings.Split(value, ",")
	case "from":
		if o.placeBound {
			return errRepeated
		}
		o.placeBound = true
		o.from, err = parseAddressList(value)
	case "expiry-time":
		var t time.Time
		t, err = parseExpiry(value)
		o.expires = earliest(o.expires, t)
	case "permitopen":
		err = o.open.add(value)
	case "permitlisten":
		if !strings.Contains(value, ":") {
			value = "*:" + value
		}
		err = o.listen.add(value)
	default:
		return errNotEnforced
	}
	return err
}

// unquote follows sshd, for which \" is the only escape.
func unquote(quoted string) (string, error) {
	inner, opened := strings.CutPrefix(quoted, `"`)
	inner, closed := strings.CutSuffix(inner, `"`)
	if !opened || !closed || strings.HasSuffix(inner, `\`) || strings.Count(inner, `"`) != strings.Count(inner, `\"`) {
		return "", errors.New("its value must be in one pair of double quotes")
	}
	return strings.ReplaceAll(inner, `\"`, `"`), nil
}

func parseExpiry(value string) (time.Time, error) {
	const layout = "20060102150405"
	zone := time.Local
	digits, utc := strings.CutSuffix(strings.ToUpper(value), "Z")
	if utc {
		zone = time.UTC
	}
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		// The year 1 would be the zero time, which means never.
		if t, err := time.ParseInLocation(layout[:n], digits, zone); err == nil && t.Unix() > 0 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not YYYYMMDD[Z] or YYYYMMDDHHMM[SS][Z]", value)
}
