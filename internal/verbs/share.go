package verbs

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
)

type shareVerb struct {
	fleetWide
	ID      string   `arg:"" help:"The session."`
	Name    string   `placeholder:"NAME" help:"Who it is for. Viewers and the audit log see guest-NAME."`
	Write   bool     `help:"Let the guest type."`
	Expires lifetime `default:"1h" placeholder:"DURATION" help:"How long the share lasts, such as 30m or 7d (default: 1h)."`
	Key     *string  `placeholder:"PUBKEY" help:"Admit only this SSH public key, and make no link. With -, read it from standard input."`
	JSON    bool     `help:"Print JSON."`
}

func (v *shareVerb) run(ctx context.Context, r *request) (err error) {
	wish := keys.ShareRequest{Session: r.onHost(v.ID), Name: v.Name, Write: v.Write, Life: time.Duration(v.Expires)}
	if v.Key != nil {
		if wish.Key, err = r.publicKey(ctx, *v.Key); err != nil {
			return err
		}
	}
	invited, err := r.service.Share(r.caller, wish)
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(invited)
	}
	return r.printInvitation(invited)
}

func (r *request) printInvitation(invited service.Invitation) error {
	var text strings.Builder
	if r.Terminal != nil && invited.URL != "" {
		text.WriteString(qrCode(invited.URL, r.Terminal.Size().Cols))
	}
	fmt.Fprintf(&text, "Shared %s, %s, until %s.\n", console.Label(invited.To), service.Access(invited.ShareInfo), service.Expiry(invited.ExpiresAt))
	if invited.URL != "" {
		fmt.Fprintf(&text, "  Link:      %s\n", invited.URL)
	}
	if invited.SSH != "" {
		fmt.Fprintf(&text, "  SSH:       %s\n  Host key:  %s\n", invited.SSH, invited.HostKey)
	}
	fmt.Fprintf(&text, "  To end it: panemux revoke %s\n", invited.ID)
	if err := r.Printf("%s", text.String()); err != nil {
		return err
	}
	if isLoopbackURL(invited.URL) {
		r.Warnf("the link works only on the server's own machine; see --http and --public-url of serve")
	}
	if invited.Warning != "" {
		r.Warnf("%s", invited.Warning)
	}
	return nil
}

// qrCode draws link, or nothing if it does not fit in cols.
func qrCode(link string, cols int) string {
	const whiteOnBlack, plain = "\x1b[97;40m", "\x1b[m" // whatever the terminal's theme
	code, err := qrcode.New(link, qrcode.Low)
	if err != nil {
		return ""
	}
	var picture strings.Builder
	for line := range strings.Lines(code.ToSmallString(false)) {
		line = strings.TrimSuffix(line, "\n")
		if len([]rune(line)) > cols {
			return ""
		}
		picture.WriteString(whiteOnBlack + line + plain + "\n")
	}
	return picture.String()
}

func isLoopbackURL(link string) bool {
	parsed, err := url.Parse(link)
	if err != nil {
		return false
	}
	addr, _ := netip.ParseAddr(parsed.Hostname())
	return addr.IsLoopback() || parsed.Hostname() == "localhost"
}

type sharesVerb struct {
	JSON bool `help:"Print a JSON array."`
}

func (v *sharesVerb) run(_ context.Context, r *request) error {
	shares, err := r.service.Shares(r.caller)
	switch {
	case err != nil:
		return err
	case v.JSON:
		return r.printJSON(shares)
	}
	rows := [][]string{{"ID", "SESSION", "ACCESS", "EXPIRES", "BY", "KEY", "NAME"}}
	for _, share := range shares {
		rows = append(rows, []string{share.ID, share.Session, service.Access(share), service.Expiry(share.ExpiresAt), share.CreatedBy, cmp.Or(share.Key, "-"), cmp.Or(share.Name, "-")})
	}
	return r.printTable(rows)
}

type revokeVerb struct {
	Share string `arg:"" help:"The share's id, from shares; or a name, for all that have it."`
}

func (v *revokeVerb) run(_ context.Context, r *request) error {
	return r.service.Revoke(r.caller, v.Share)
}
