package wsbridge

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/panemux/panemux/keys"
)

const maxLoginBody = 8 << 10

// logIn swaps a token for a cookie.
func (s *Server) logIn(w http.ResponseWriter, r *request) {
	body := struct {
		Token string
		// GuestCookie is false from a page that would rather keep a guest's token to its own tab.
		GuestCookie bool `json:"guest_cookie"`
	}{GuestCookie: true}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxLoginBody)).Decode(&body); err != nil {
		http.Error(w, `the body must be JSON: {"token": "..."}`, http.StatusBadRequest)
		return
	}
	token := strings.TrimSpace(body.Token)
	if refused := s.logInWith(r, []credential{{place: inToken, secret: token}}); refused != nil {
		s.refuse(w, r, refused)
		return
	}
	s.recordLogin(r)
	if r.caller.Role == keys.Guest && !body.GuestCookie {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"session": r.caller.Session})
		return
	}
	if !s.noAuth && !s.holdsMore(r) {
		s.sealer.setCookie(w, r, loginSeal, login{token: token, browser: s.browserOf(r)})
	}
	w.WriteHeader(http.StatusNoContent)
}

// browserOf keeps a browser's name across logins, so that a logout reaches the tabs of earlier ones.
func (s *Server) browserOf(r *request) string {
	if held := s.cookies(r, loginSeal); len(held) > 0 {
		return held[0].browser
	}
	return rand.Text()
}

// holdsMore reports whether the browser's present login is worth more than the
// one that r brings, as when an owner tries a guest's link.
func (s *Server) holdsMore(r *request) bool {
	present := *r
	if s.logInWith(&present, s.cookies(r, loginSeal)) != nil {
		return false
	}
	held, brought := present.caller.Identity, r.caller.Identity
	if !present.caller.SeesHub() {
		return brought.Role == keys.Guest && s.service.May(present.caller, keys.Type, brought.Session)
	}
	switch held.Role {
	case keys.Owner:
		return brought.Role != keys.Owner
	case keys.Watcher:
		return brought.Role == keys.Guest && s.service.Keys.Allow(brought, keys.Type, brought.Session) != nil
	default:
		return false
	}
}

// confirmLogin tells the page that its cookie is good, and renews it.
func (s *Server) confirmLogin(w http.ResponseWriter, r *request) {
	if r.credential.place == inCookie {
		s.sealer.setCookie(w, r, loginSeal, r.credential.login())
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) logOut(w http.ResponseWriter, r *request) {
	s.endPersonsLogin(r)
	for _, as := range []seal{loginSeal, proxySeal} {
		for _, held := range s.cookies(r, as) {
			if err := s.logouts.add(held.browser); err != nil {
				s.log.Warn("a logout holds on this hub alone", "cause", err)
			}
		}
		s.sealer.setCookie(w, r, as, login{})
	}
	w.WriteHeader(http.StatusNoContent)
}

// issueTicket gives a credential that is safe to put in an address: it works once, and not for long.
func (s *Server) issueTicket(w http.ResponseWriter, r *request) {
	if r.credential.place == inTicket {
		s.refuse(w, r, &refusal{http.StatusForbidden, "wrong_credential", "a ticket cannot be swapped for another"})
		return
	}
	ticket, life, err := s.service.Keys.NewTicket(r.caller.Identity)
	if err != nil {
		s.refuse(w, r, &refusal{http.StatusForbidden, "busy", err.Error()})
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"ticket": ticket, "expires_in": int(life.Seconds())})
}
