package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

type shareVerb struct {
	ID      string   `arg:"" help:"The session."`
	Write   bool     `help:"Let the guest type."`
	Expires lifetime `default:"1h" placeholder:"DURATION" help:"How long the share lasts, such as 30m or 7d (default: 1h)."`
	Key     *string  `placeholder:"PUBKEY" help:"Admit only this SSH public key, and make no link. With -, read it from standard input."`
	JSON    bool     `help:"Print JSON."`
}

// An invitation is a new share, with all that its guest needs.
type invitation struct {
	keys.ShareInfo
	Token   string `json:"token"`
	URL     string `json:"url"`
	SSH     string `json:"ssh"`
	Warning string `json:"warning,omitempty"`
}

func (v *shareVerb) run(ctx context.Context, r *request) error {
	s, err := r.session(keys.Share, v.ID)
	if err != nil {
		return err
	}
	wish := keys.ShareRequest{Session: s.ID(), Write: v.Write, Life: time.Duration(v.Expires)}
	if v.Key != nil {
		if wish.Key, err = r.publicKey(ctx, *v.Key); err != nil {
			return err
		}
	}
	r.dropUselessShares()
	share, token, err := r.service.Keys.AddShare(r.Identity, wish)
	if err != nil {
		return err
	}
	r.record("share", s.ID(), strings.TrimSpace(fmt.Sprintf("%s %s until %s %s", share.ID, accessOf(share), until(share.ExpiresAt), share.Key)))
	invited := invite(r.service.Addresses, share, token)
	if v.Write {
		invited.Warning = writeWarning(s.Info())
	}
	if v.JSON {
		return r.printJSON(invited)
	}
	return r.printInvitation(invited, s.Info())
}

func invite(at Addresses, share keys.ShareInfo, token string) invitation {
	if token == "" {
		// The id is no secret. As the user name, it picks this share from among the key's.
		return invitation{ShareInfo: share, SSH: at.sshCommand(share.ID)}
	}
	invited := invitation{ShareInfo: share, Token: token, SSH: at.sshCommand(token)}
	if at.WebURL != "" {
		invited.URL = at.WebURL + "s/" + share.Session + "?token=" + token
	}
	return invited
}

func writeWarning(info sessions.Info) string {
	switch {
	case info.Container != "":
		return "Whoever holds this share can run any command in the session's container."
	case info.Sandbox:
		return "Whoever holds this share can run any command in the session's sandbox, and change the files in its directory."
	}
	return "Whoever holds this share can run any command as the server's Unix user, and so keep access after the share ends."
}

func (r *request) printInvitation(invited invitation, info sessions.Info) error {
	var text strings.Builder
	if r.Terminal != nil && invited.URL != "" {
		text.WriteString(qrCode(invited.URL, r.Terminal.Size().Cols))
	}
	fmt.Fprintf(&text, "Shared %s, %s, until %s.\n", label(info), accessOf(invited.ShareInfo), until(invited.ExpiresAt))
	if invited.URL != "" {
		fmt.Fprintf(&text, "  Link:      %s\n", invited.URL)
	}
	if invited.SSH != "" {
		fmt.Fprintf(&text, "  SSH:       %s\n  Host key:  %s\n", invited.SSH, r.service.Keys.Fingerprint())
	}
	fmt.Fprintf(&text, "  To end it: panemux revoke %s\n", invited.ID)
	if err := r.printf("%s", text.String()); err != nil {
		return err
	}
	if isLoopbackURL(invited.URL) {
		r.warnf("the link works only on the server's own machine; see --http and --public-url of serve")
	}
	if invited.Warning != "" {
		r.warnf("%s", invited.Warning)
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

func accessOf(share keys.ShareInfo) string {
	if share.Write {
		return "writable"
	}
	return "read-only"
}

// dropUselessShares forgets the shares of sessions that are gone. It is not done as each
// session goes, or its guests would be told of a revocation rather than of its exit.
func (r *request) dropUselessShares() {
	err := r.service.Keys.RemoveShares(func(share keys.ShareInfo) bool {
		_, err := r.service.Sessions.Find(share.Session)
		return errors.Is(err, sessions.ErrNotFound)
	})
	if err != nil {
		r.service.Log.Warn("cannot forget the shares of removed sessions", "error", err)
	}
}

type sharesVerb struct {
	JSON bool `help:"Print a JSON array."`
}

func (v *sharesVerb) run(_ context.Context, r *request) error {
	if err := r.authorize(keys.Share, ""); err != nil {
		return err
	}
	r.dropUselessShares()
	shares := r.service.Keys.Shares()
	if v.JSON {
		return r.printJSON(shares)
	}
	rows := [][]string{{"ID", "SESSION", "ACCESS", "EXPIRES", "BY", "KEY"}}
	for _, share := range shares {
		rows = append(rows, []string{share.ID, share.Session, accessOf(share), until(share.ExpiresAt), share.CreatedBy, cmp.Or(share.Key, "-")})
	}
	return r.printTable(rows)
}

type revokeVerb struct {
	Share string `arg:"" help:"The share's id, from shares."`
}

func (v *revokeVerb) run(_ context.Context, r *request) error {
	if err := r.authorize(keys.Share, ""); err != nil {
		return err
	}
	named := func(share keys.ShareInfo) bool { return share.ID == v.Share }
	shares := r.service.Keys.Shares()
	i := slices.IndexFunc(shares, named)
	if i < 0 {
		return errors.New("no share has that id; shares lists them") // it may be a token, so is not repeated
	}
	r.record("revoke", shares[i].Session, shares[i].ID)
	return r.service.Keys.RemoveShares(named)
}
