package wsbridge

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/wsbridge/internal/aio"
)

// A credential is a secret that a request offers, and the place where it was found.
type credential struct {
	place   string // a header, a query parameter, or inCookie; empty under NoAuth
	secret  string
	browser string // of a cookie
}

const (
	inKeyHeader = "X-AIO-API-Key"
	inBearer    = "Authorization"
	inToken     = "token"
	inAPIKey    = "api_key"
	inTicket    = "ticket"
	inCookie    = "Cookie"
)

// ambient reports whether a browser would supply the credential for any page that asked.
func (c credential) ambient() bool { return c.place == inCookie || c.place == "" }

func (c credential) login() login { return login{token: c.secret, browser: c.browser} }

// offered lists the credentials that the sender chose to attach. The most
// particular come first, since the others may be meant for a proxied app.
func (r *request) offered() (found []credential) {
	query := r.URL.Query()
	scheme, bearer, _ := strings.Cut(r.Header.Get(inBearer), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	for _, c := range []credential{
		{place: inKeyHeader, secret: r.Header.Get(inKeyHeader)},
		{place: inBearer, secret: bearer},
		{place: inAPIKey, secret: query.Get(inAPIKey)},
		{place: inToken, secret: query.Get(inToken)},
		{place: inTicket, secret: query.Get(inTicket)},
	} {
		if c.secret = strings.TrimSpace(c.secret); c.secret != "" {
			found = append(found, c)
		}
	}
	return found
}

func (s *Server) cookies(r *request, as seal) (found []credential) {
	for _, l := range s.sealer.cookieLogins(r, as) {
		if !s.logouts.has(l.browser) {
			found = append(found, credential{place: inCookie, secret: l.token, browser: l.browser})
		}
	}
	return found
}

// identify works out who sent a request to the workspace's origin.
func (s *Server) identify(r *request) *refusal {
	if vouched := r.conn.vouched; vouched != nil { // The hub has judged the sender too.
		if r.caller = vouched.Caller; vouched.Cookie {
			r.credential.place = inCookie
		}
		return nil
	}
	proxied := r.route.Action == keys.Proxy
	candidates := r.offered()
	// A token speaks for itself, right or wrong, unless it may be a proxied app's.
	if len(candidates) == 0 || proxied {
		candidates = append(candidates, s.cookies(r, loginSeal)...)
	}
	if refused := s.logInWith(r, candidates); refused != nil {
		return refused
	}
	// Any page may link to a proxied app: that only leads to the proxy's origin.
	if !r.credential.ambient() || (proxied && r.followsLink()) {
		return nil
	}
	return checkSender(r, s.allowsOrigin)
}

// logInWith gives the request the identity of the first good candidate.
func (s *Server) logInWith(r *request, candidates []credential) *refusal {
	if s.noAuth && r.route.Action != keys.Join {
		r.caller.Identity = keys.Anonymous()
		return nil
	}
	refused := noCredential
	for _, c := range candidates {
		logIn := s.service.Keys.LoginToken
		if c.place == inTicket {
			logIn = s.service.Keys.LoginTicket
		}
		who, err := logIn(c.secret, r.client)
		switch {
		case err == nil && who.Role == keys.Machine && r.route.Action != keys.Join:
			refused = onlyJoins
		case err == nil:
			r.caller.Identity, r.credential = who, c
			return nil
		case errors.Is(err, ledger.ErrCutOff):
			refused = cutOff
		case c.place == inCookie: // it was good once: nobody is guessing
		case errors.Is(err, keys.ErrTooManyFailures):
			refused = throttled
		default:
			refused = wrongCredential
		}
	}
	return refused
}

// admit serves an identified request, if its caller may make it and for as long as that lasts.
func (s *Server) admit(w http.ResponseWriter, r *request) {
	if !r.route.OnSession {
		authorize := s.service.Authorize
		if r.appHost != "" || strings.HasPrefix(r.route.Pattern, hostsPath) {
			authorize = s.service.AuthorizeForHosts
		}
		if err := authorize(r.caller, r.route.Action, ""); err != nil {
			s.refuse(w, r, &refusal{http.StatusForbidden, "permission", err.Error()})
			return
		}
	}
	switch {
	case r.caller.Role == keys.Machine: // The roster limits these, apart from people.
		s.connections.waiting.Leave(r.conn)
		defer s.connections.waiting.Enter(r.conn, r.conn.peer)
	case s.connections.admit(r.conn, r.caller.Role == keys.Owner):
		defer s.connections.release(r.conn)
	default:
		s.refuse(w, r, tooBusy)
		return
	}
	s.recordLogin(r)

	ctx, cancel := s.service.Keys.Watch(r.Context(), r.caller.Identity)
	defer cancel()
	ctx, stop := s.logouts.watch(ctx, r.credential.browser)
	defer stop()
	_ = r.conn.SetDeadline(time.Time{}) // strangerTimeout no longer applies
	served := make(chan struct{})
	defer close(served)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-served:
		case <-time.After(goodbyeTimeout):
			_ = r.conn.Close() // the handler may be stuck on a peer that does not read
		}
	})()
	r.Request = r.WithContext(ctx)
	r.route.serve(s, w, r)
}

// recordLogin audits a login once for each connection, not for each request on it.
func (s *Server) recordLogin(r *request) {
	if who := r.caller.Name + " " + r.caller.Remote; r.conn.audited != who {
		r.conn.audited = who
		s.service.Record(r.caller, "login", "", r.route.Pattern)
	}
}

// A refusal is the door's reason for not serving a request.
type refusal struct {
	status   int
	reason   string // its label in the metrics
	sentence string
}

var (
	noCredential = &refusal{
		http.StatusUnauthorized, "no_credential",
		"log in first, or send a token in Authorization: Bearer",
	}
	wrongCredential = &refusal{http.StatusUnauthorized, "wrong_credential", "the token is wrong, expired or revoked"}
	throttled       = &refusal{http.StatusTooManyRequests, "throttled", "the token is wrong, and too many from this address have been"}
	onlyJoins       = &refusal{http.StatusForbidden, "wrong_credential", "permission denied: a host's token may only join"}
	cutOff          = &refusal{http.StatusServiceUnavailable, "cut_off", ledger.ErrCutOff.Error()}
	tooBusy         = &refusal{http.StatusServiceUnavailable, "busy", "the server has too many open connections"}
)

// refuse answers, counts and records a refusal. It never mentions the request's
// address, which may hold a token.
func (s *Server) refuse(w http.ResponseWriter, r *request, refused *refusal) {
	s.metrics.refused(refused.reason)
	// Every first visit lacks a credential, and the service records what it denies.
	if refused != noCredential && refused.reason != "permission" && s.noise.Allow() {
		s.log.Warn("refused a request", "remote", r.caller.Remote, "reason", refused.sentence)
		s.service.Record(r.caller, "refused", "", refused.sentence)
	}
	switch refused.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="panemux"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "10")
	}
	if strings.HasPrefix(r.URL.Path, "/v1/") && r.Header.Get("Upgrade") == "" {
		aio.Refuse(w, refused.status, refused.sentence)
		return
	}
	http.Error(w, refused.sentence, refused.status)
}
