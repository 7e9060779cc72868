package wsbridge

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/panemux/panemux/internal/openid"
	"github.com/panemux/panemux/keys"
)

// A company login leaves the page for beginPath, and comes back from the provider to callbackPath. Both are
// beside /login, because a cookie belongs to the directory of the address that sets it.
const (
	beginPath    = "/oidc-login"
	callbackPath = "/oidc-callback"

	// maxAttempts bounds a browser's cookies for logins that are under way, each in a tab of its own.
	maxAttempts = 8
)

var (
	// The server keeps nothing of an attempt, so any hub can finish it.
	attemptSeal = seal{use: "oidc1", life: 15 * time.Minute}
	// failureSeal carries the reason to the page. In its address, any link could put words there.
	failureSeal = seal{use: "failure1", life: time.Minute}
)

// An attempt is a login that is under way.
type attempt struct {
	openid.Flow
	Back string `json:"back"` // the page's address, from the top of the site
}

var sessionAddress = regexp.MustCompile(`^s(/[\w%~!*'().-]{1,300}){1,2}$`)

// isPageAddress keeps a login from leading anywhere but to the page. A browser takes %2e for a dot.
func isPageAddress(address string) bool {
	plain, err := url.PathUnescape(address)
	return err == nil && plain == path.Clean(plain) && sessionAddress.MatchString(address)
}

// offerLogins tells the page of the provider, and why this browser's last attempt has failed.
func (s *Server) offerLogins(w http.ResponseWriter, r *request) {
	var offer struct {
		Provider string `json:"provider"`
		Failure  string `json:"failure"`
	}
	if s.service.Provider != nil {
		offer.Provider = s.service.Provider.Host()
	}
	for _, cookie := range r.CookiesNamed(s.sealer.cookieName(failureSeal)) {
		failure, _ := s.sealer.open(failureSeal, cookie.Value)
		offer.Failure = string(failure)
		r.setCookie(w, cookie.Name, failureSeal, "")
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(offer)
}

func withProvider(next handler) handler {
	return func(s *Server, w http.ResponseWriter, r *request) {
		if s.service.Provider == nil {
			http.Error(w, "this server has no company login; see --oidc-issuer of serve", http.StatusNotFound)
			return
		}
		w.Header().Set("Referrer-Policy", "no-referrer")
		next(s, w, r)
	}
}

// beginLogin sends the browser to the provider.
func (s *Server) beginLogin(w http.ResponseWriter, r *request) {
	query := r.URL.Query()
	// The cookie must be set under the name that the provider leads back to. A proxy may hide that it is so already.
	if s.publicURL != nil && !r.isOwn(originOf(s.publicURL)) && !query.Has("moved") {
		query.Set("moved", "")
		redirect(w, s.siteURL(r)+beginPath, query.Encode())
		return
	}
	var a attempt
	if back := query.Get("back"); isPageAddress(back) {
		a.Back = back
	}
	address, flow, err := s.service.Provider.Begin(r.Context(), s.siteURL(r)+callbackPath, query.Has("afresh"))
	if err != nil {
		s.failLogin(w, r, a, err)
		return
	}
	a.Flow = flow
	s.dropOldAttempts(w, r)
	plain, _ := json.Marshal(a) // It has only strings.
	r.setCookie(w, s.attemptCookie(a.State), attemptSeal, s.sealer.close(attemptSeal, plain))
	redirect(w, address, "")
}

func (s *Server) attemptCookie(state string) string {
	return s.sealer.cookieName(attemptSeal) + "_" + state
}

// dropOldAttempts makes room for one more. A browser sends its cookies oldest first.
func (s *Server) dropOldAttempts(w http.ResponseWriter, r *request) {
	var names []string
	for _, cookie := range r.Cookies() {
		if strings.HasPrefix(cookie.Name, s.attemptCookie("")) {
			names = append(names, cookie.Name)
		}
	}
	for _, name := range names[:max(0, len(names)+1-maxAttempts)] {
		r.setCookie(w, name, attemptSeal, "")
	}
}

// takeAttempt returns the zero attempt, which no answer finishes, if the browser has none with this state.
func (s *Server) takeAttempt(w http.ResponseWriter, r *request, state string) (a attempt) {
	for _, cookie := range r.CookiesNamed(s.attemptCookie(state)) {
		if plain, ok := s.sealer.open(attemptSeal, cookie.Value); ok && json.Unmarshal(plain, &a) == nil {
			r.setCookie(w, cookie.Name, attemptSeal, "")
			return a
		}
	}
	return attempt{}
}

// finishLogin swaps the provider's answer for a cookie, and leads back to the page.
func (s *Server) finishLogin(w http.ResponseWriter, r *request) {
	answer := r.URL.Query()
	a := s.takeAttempt(w, r, answer.Get("state"))
	token, err := s.service.LogIn(r.Context(), r.caller, a.Flow, answer)
	if err != nil {
		s.failLogin(w, r, a, err)
		return
	}
	s.endPersonsLogin(r) // or it would outlast the browser's logout
	s.sealer.setCookie(w, r, loginSeal, login{token: token, browser: s.browserOf(r)})
	redirect(w, "./"+a.Back, "")
}

// endPersonsLogin ends the company login that the browser holds, if any.
func (s *Server) endPersonsLogin(r *request) {
	for _, held := range s.cookies(r, loginSeal) {
		s.service.LogOut(r.caller, held.secret)
	}
}

// failLogin counts and records a failure, and leads back to the page, which shows it.
func (s *Server) failLogin(w http.ResponseWriter, r *request, a attempt, err error) {
	sentence := "the login cannot be saved; the server's log says why"
	if failure, ok := errors.AsType[*openid.Error](err); ok {
		sentence = failure.Sentence
	} else if errors.Is(err, keys.ErrDenied) {
		sentence = err.Error()
	}
	s.metrics.refused("wrong_credential")
	if s.noise.Allow() {
		s.log.Warn("a company login has failed", "remote", r.caller.Remote, "cause", err)
		s.service.Record(r.caller, "refused", "", "login: "+sentence)
	}
	r.setCookie(w, s.sealer.cookieName(failureSeal), failureSeal, s.sealer.close(failureSeal, []byte(sentence)))
	redirect(w, "./"+a.Back, "")
}
