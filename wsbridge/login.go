package wsbridge

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/panemux/panemux/keys"
)

const maxLoginBody = 8 << 10

// logIn swaps a token for a cookie.
func (s *Server) logIn(w http.ResponseWriter, r *request) {
	var body struct{ Token string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxLoginBody)).Decode(&body); err != nil {
		http.Error(w, `the body must be JSON: {"token": "..."}`, http.StatusBadRequest)
		return
	}
	token := strings.TrimSpace(body.Token)
	if refused := s.logInWith(r, []credential{{inToken, token}}); refused != nil {
		s.refuse(w, r, refused)
		return
	}
	s.recordLogin(r)
	if !s.noAuth && !s.holdsMore(r) {
		s.sealer.setCookie(w, r, loginSeal, token)
	}
	w.WriteHeader(http.StatusNoContent)
}

// holdsMore reports whether the browser's present login is worth more than the
// one that r brings, as when an owner tries a guest's link.
func (s *Server) holdsMore(r *request) bool {
	present := *r
	if s.logInWith(&present, s.cookies(r, loginSeal)) != nil {
		return false
	}
	held, brought := present.caller.Identity, r.caller.Identity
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
		s.sealer.setCookie(w, r, loginSeal, r.credential.secret)
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) logOut(w http.ResponseWriter, r *request) {
	s.sealer.setCookie(w, r, loginSeal, "")
	s.sealer.setCookie(w, r, proxySeal, "")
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
