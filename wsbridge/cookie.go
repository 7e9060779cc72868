package wsbridge

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	hostseal "github.com/panemux/panemux/internal/sys/seal"
)

// cookiePrefix starts the name of every cookie of every panemux server.
const cookiePrefix = "panemux_"

// A login is a token, and the browser that holds it.
type login struct {
	token string
	// browser is the same in all of one browser's cookies, from its login until its logout.
	browser string
}

// A seal is a secret wrapped for one use. It cannot be unwrapped by its holder or
// put to another use. That of a login dies with the token inside.
type seal struct {
	use  string // also the format's version
	life time.Duration
	path string // of its cookie
}

var (
	// With no path, the cookie belongs to the directory of /login as the browser
	// sees it, which is right under any prefix.
	loginSeal = seal{use: "login1", life: 30 * 24 * time.Hour}
	// The proxy's origin is shared with the proxied apps, so nothing that is sent
	// there may open a terminal. entrySeal carries a login over to it.
	entrySeal = seal{use: "entry1", life: 30 * time.Second}
	proxySeal = seal{use: "proxy1", life: 12 * time.Hour, path: "/"}
)

// sealer makes and opens seals. It stores nothing, so logins outlast a restart.
type sealer struct {
	key *hostseal.Key
	// server tells our cookies from those of a server on another port of this host.
	server string
}

func newSealer(hostKey ssh.Signer) (*sealer, error) {
	key, err := hostseal.FromHostKey(hostKey, "panemux: the secret behind HTTP cookies")
	id := sha256.Sum256(hostKey.PublicKey().Marshal())
	return &sealer{key: key, server: hex.EncodeToString(id[:4])}, err
}

// close seals an expiry, and then content.
func (s *sealer) close(as seal, content []byte) string {
	plain := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(as.life).Unix()))
	return base64.RawURLEncoding.EncodeToString(s.key.Seal(append(plain, content...), as.use))
}

func (s *sealer) open(as seal, text string) (content []byte, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return nil, false
	}
	plain, err := s.key.Open(sealed, as.use)
	if err != nil || time.Now().Unix() > int64(binary.BigEndian.Uint64(plain)) {
		return nil, false
	}
	return plain[8:], true
}

// wrap seals the token, a NUL and the browser.
func (s *sealer) wrap(as seal, l login) string { return s.close(as, []byte(l.token+"\x00"+l.browser)) }

func (s *sealer) unwrap(as seal, text string) (l login, ok bool) {
	content, ok := s.open(as, text)
	if !ok {
		return l, false
	}
	if l.token, l.browser, _ = strings.Cut(string(content), "\x00"); l.browser == "" {
		// As in the first release's seals. The renewals of this one will share the name.
		sealed, _ := base64.RawURLEncoding.DecodeString(text) // It has been opened.
		sum := sha256.Sum256(sealed)
		l.browser = hex.EncodeToString(sum[:16])
	}
	return l, true
}

func (s *sealer) cookieName(as seal) string { return cookiePrefix + as.use + "_" + s.server }

// cookieLogins returns the logins in the request's cookies. There may be several
// of one name, since a page on any port of this host can add its own.
func (s *sealer) cookieLogins(r *request, as seal) (logins []login) {
	for _, cookie := range r.CookiesNamed(s.cookieName(as)) {
		if l, ok := s.unwrap(as, cookie.Value); ok {
			logins = append(logins, l)
		}
	}
	return logins
}

// setCookie stores l in the browser; an empty one removes the cookie.
func (s *sealer) setCookie(w http.ResponseWriter, r *request, as seal, l login) {
	sealed := ""
	if l.token != "" {
		sealed = s.wrap(as, l)
	}
	r.setCookie(w, s.cookieName(as), as, sealed)
}

// setCookie has the browser keep a seal for its life; an empty one removes the cookie.
func (r *request) setCookie(w http.ResponseWriter, name string, as seal, sealed string) {
	cookie := &http.Cookie{
		Name:     name,
		Path:     as.path,
		MaxAge:   -1,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.scheme == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
	if sealed != "" {
		cookie.Value, cookie.MaxAge = sealed, int(as.life.Seconds())
	}
	http.SetCookie(w, cookie)
}
