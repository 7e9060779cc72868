package overssh

import (
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// plainName cannot be taken for an option, nor mean anything to the shell that runs a ProxyCommand with %h or %r in it.
var plainName = regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:@+%-]*$`)

// An address is what a URL says. ssh's configuration fills in whatever is empty.
type address struct{ user, host, port string }

// Handles reports whether link is an ssh:// URL, well formed or not.
func Handles(link string) bool { return strings.HasPrefix(strings.ToLower(link), "ssh:") }

// parseAddress repeats nothing in its errors, since a user name may be a share's token.
func parseAddress(link string) (address, error) {
	u, err := url.Parse(link)
	if err != nil || u.Host == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return address{}, errors.New("an SSH address is ssh://[USER@]HOST[:PORT], with nothing after it")
	}
	a := address{user: u.User.Username(), host: u.Hostname(), port: u.Port()}
	if _, has := u.User.Password(); has {
		return address{}, errors.New("an SSH address cannot hold a password; ssh asks for one if it needs it")
	}
	if !plainName.MatchString(a.host) || a.user != "" && !plainName.MatchString(a.user) {
		return address{}, errors.New("in an SSH address, the user and the host are letters, digits and _.@+-, and cannot start with a dash")
	}
	if n, err := strconv.ParseUint(a.port, 10, 16); a.port != "" && (err != nil || n == 0) {
		return address{}, errors.New("in an SSH address, the port is between 1 and 65535")
	}
	return a, nil
}

func (a address) args() (args []string) {
	if a.user != "" {
		args = append(args, "-l", a.user)
	}
	if a.port != "" {
		args = append(args, "-p", a.port)
	}
	return append(args, "--", a.host)
}
