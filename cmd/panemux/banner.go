package main

import (
	"fmt"
	"net/url"
	"os"

	"golang.org/x/term"

	"github.com/panemux/panemux/internal/sys/quote"
)

// printBanner says how to get in. Only a terminal is shown the token, since anything else may be a log.
func (c *serveCommand) printBanner(out *os.File, running *server) {
	sv, dir := running.Service, running.dir
	text := fmt.Sprintf("panemux %s is serving. Stopping it leaves the sessions running.\n\n", sv.Version)
	if address := sv.Addresses.WebURL; address != "" {
		switch {
		case c.NoAuth:
			text += fmt.Sprintf("  Web:       %s\n", address)
		case term.IsTerminal(int(out.Fd())):
			text += fmt.Sprintf("  Web:       %s?token=%s\n", address, url.QueryEscape(sv.Keys.OwnerToken()))
		case os.Getenv("PANEMUX_TOKEN") != "":
			text += fmt.Sprintf("  Web:       %s\n  Token:     as in PANEMUX_TOKEN\n", address)
		default:
			text += fmt.Sprintf("  Web:       %s\n  Token:     in %s\n", address, dir.path("token"))
		}
	}
	if a := sv.Addresses; a.SSHPort != 0 {
		identity := ""
		if path := sv.Keys.ClientKeyPath(); path != "" {
			identity = " -i " + quote.Line(path)
		}
		text += fmt.Sprintf("  SSH:       ssh -p %d%s %s\n  Host key:  %s\n", a.SSHPort, identity, a.SSHHost, sv.Keys.Fingerprint())
	}
	if running.member != nil && running.member.welcomed().Name != "" {
		hub := running.member.welcomed()
		text += fmt.Sprintf("  Joined:    %s as %s\n", hub.WebURL, hub.Name)
	}
	if sv.Home != "" {
		text += fmt.Sprintf("  Hub:       %s\n", sv.Home)
	}
	if c.Detached {
		text += fmt.Sprintf("  Log:       %s\n", dir.log())
	}
	fmt.Fprintf(out, "%s  State:     %s\n\n", text, dir)
}
