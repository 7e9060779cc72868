package service

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// An Invitation is a new share, with all that its guest needs.
type Invitation struct {
	keys.ShareInfo
	Token   string `json:"token"`
	URL     string `json:"url"`
	SSH     string `json:"ssh"`
	Warning string `json:"warning,omitempty"`

	To      sessions.Info `json:"-"`
	HostKey string        `json:"-"` // its fingerprint
}

// Share invites a guest to the session that wish names.
func (sv *Service) Share(c Caller, wish keys.ShareRequest) (Invitation, error) {
	s, err := sv.findAnywhere(c, keys.Share, wish.Session)
	if err != nil {
		return Invitation{}, err
	}
	wish.Session = s.ID
	sv.dropUselessShares()
	share, token, err := sv.Keys.AddShare(c.Identity, wish)
	if err != nil {
		return Invitation{}, err
	}
	terms := []string{share.ID, Access(share), "until", Expiry(share.ExpiresAt), share.Key, share.Name}
	sv.Record(c, "share", s.ID, strings.Join(slices.DeleteFunc(terms, func(term string) bool { return term == "" }), " "))

	invited := Invitation{ShareInfo: share, Token: token, SSH: sv.Addresses.SSHCommand(token), To: s, HostKey: sv.Keys.Fingerprint()}
	if token == "" {
		invited.SSH = sv.Addresses.SSHCommand(share.ID) // The id is no secret. It picks this share from among the key's.
	} else if sv.Addresses.WebURL != "" {
		invited.URL = sv.Addresses.WebURL + "s/" + share.Session + "?token=" + token
	}
	if share.Write {
		invited.Warning = writeWarning(invited.To)
	}
	return invited, nil
}

func writeWarning(info sessions.Info) string {
	switch {
	case info.Container != "":
		return "Whoever holds this share can run any command in the session's container."
	case info.Sandbox:
		return "Whoever holds this share can run any command in the session's sandbox, and change the files in its directory."
	}
	return "Whoever holds this share can run any command as " + cmp.Or(info.Host, "the server") + "'s Unix user, and so keep access after the share ends."
}

// Access says in a word what a share allows.
func Access(share keys.ShareInfo) string {
	if share.Write {
		return "writable"
	}
	return "read-only"
}

// dropUselessShares forgets the shares of sessions that are gone. It is not done as each
// session goes, or its guests would be told of a revocation rather than of its exit.
func (sv *Service) dropUselessShares() {
	err := sv.Keys.RemoveShares(func(share keys.ShareInfo) bool {
		if strings.Contains(share.Session, "/") {
			return sv.Roster.HasLost(share.Session)
		}
		_, err := sv.Sessions.Find(share.Session)
		return errors.Is(err, sessions.ErrNotFound)
	})
	if err != nil {
		sv.Log.Warn("cannot forget the shares of removed sessions", "error", err)
	}
}

// Shares lists the shares in force, of the sessions that c may share.
func (sv *Service) Shares(c Caller) ([]keys.ShareInfo, error) {
	if err := sv.AuthorizeForHosts(c, keys.Share, ""); err != nil {
		return nil, err
	}
	sv.dropUselessShares()
	return slices.DeleteFunc(sv.Keys.Shares(), func(share keys.ShareInfo) bool { return !sv.May(c, keys.Share, share.Session) }), nil
}

// Revoke ends the share with this id, or all with this name, and disconnects their guests.
func (sv *Service) Revoke(c Caller, ref string) error {
	if err := sv.AuthorizeForHosts(c, keys.Share, ""); err != nil {
		return err
	}
	named := func(share keys.ShareInfo) bool {
		return ref != "" && (share.ID == ref || share.Name == ref) && sv.May(c, keys.Share, share.Session)
	}
	shares := sv.Keys.Shares()
	if !slices.ContainsFunc(shares, named) {
		return errors.New("no share has that id or name; shares lists them") // it may be a token, so is not repeated
	}
	for _, share := range shares {
		if named(share) {
			sv.Record(c, "revoke", share.Session, share.ID)
		}
	}
	return sv.Keys.RemoveShares(named)
}
