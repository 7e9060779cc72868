package wsbridge

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
)

// checkHost refuses a name that is not ours. A stranger's name that resolves to
// loopback (DNS rebinding) would put the stranger's page on our origin.
func (s *Server) checkHost(r *request) *refusal {
	name := hostName(r.host)
	if _, err := netip.ParseAddr(name); err == nil || isLoopbackName(name) || slices.Contains(s.hosts, name) {
		return nil
	}
	// A door that is open to the network and has not been told its names answers
	// to any: rebinding gains nothing there, since our cookie goes to no other name.
	if len(s.hosts) == 0 && !s.loopback {
		return nil
	}
	if machine, _ := os.Hostname(); !s.noAuth && (name == hostName(machine) || s.certificate.covers(name)) {
		return nil
	}
	return &refusal{
		http.StatusForbidden, "host",
		fmt.Sprintf("this server does not answer to the name %q; if it should, start it with --allow-host or --public-url", name),
	}
}

func (e *exposure) allowsOrigin(origin string) bool { return slices.Contains(e.origins, origin) }

// checkOrigin refuses a request that declares a foreign page as its sender.
func (s *Server) checkOrigin(r *request) *refusal {
	origin := r.Header.Get("Origin")
	switch {
	case origin == "" || s.allowsOrigin(origin):
		return nil
	case origin == s.proxyOrigin(r):
		return &refusal{http.StatusForbidden, "origin", "a proxied page may not use the workspace"}
	case r.isOwn(origin):
		return nil
	}
	return &refusal{
		http.StatusForbidden, "origin",
		fmt.Sprintf("pages from %q may not use this server; to let them, start it with --allow-origin %s", origin, printable(origin)),
	}
}

// printable is origin if it has an origin's form, so that a hint holds nothing else.
func printable(origin string) string {
	if parsed, err := parseOrigin(origin); err == nil {
		return parsed
	}
	return "ORIGIN"
}

// checkSender refuses what a foreign page sends without an Origin: images,
// scripts, frames, links and no-cors fetches. They carry our cookie even from
// another port of this host, which SameSite does not tell from our own.
func checkSender(r *request, allowed func(origin string) bool) *refusal {
	if r.Header.Get("Origin") != "" {
		return nil // judged already
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return nil
	case "":
		if r.Referer() == "" {
			return nil
		}
	}
	if from, err := url.Parse(r.Referer()); err == nil && (r.isOwn(originOf(from)) || allowed(originOf(from))) {
		return nil
	}
	return &refusal{http.StatusForbidden, "origin", "another site's page made this request; open the address yourself, or send a token"}
}

// shareWithOrigin lets a page whose Origin has passed the check read the reply.
// It reports whether the request was a preflight, which it has then answered.
func shareWithOrigin(w http.ResponseWriter, r *request) (answered bool) {
	origin := r.Header.Get("Origin")
	if origin == "" || r.isOwn(origin) {
		return false
	}
	h := w.Header()
	h.Add("Vary", "Origin")
	h.Set("Access-Control-Allow-Origin", origin)
	h.Set("Access-Control-Allow-Credentials", "true")
	h.Set("Access-Control-Expose-Headers", "Content-Disposition")
	method := r.Header.Get("Access-Control-Request-Method")
	if r.Method != http.MethodOptions || method == "" {
		return false
	}
	h.Set("Access-Control-Allow-Methods", method)
	h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// keepInert stops a browser from running, rendering, embedding or storing a
// reply, whatever it holds: on our origin a user's file could drive terminals.
func keepInert(h http.Header) {
	h.Set("Content-Security-Policy", "sandbox allow-downloads; default-src 'none'; frame-ancestors 'self'")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
}
