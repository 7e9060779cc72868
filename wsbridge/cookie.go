package wsbridge

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// cookiePrefix starts the name of every cookie of every panemux server.
const cookiePrefix = "panemux_"

// A seal is a token wrapped for one use. It cannot be unwrapped by its holder or
// put to another use, and it dies with the token inside.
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
	aead cipher.AEAD
	// server tells our cookies from those of a server on another port of this host.
	server string
}

// newSealer derives its key from the host key, whose Ed25519 signature of a
// fixed text is both secret and the same every time.
func newSealer(hostKey ssh.Signer) (*sealer, error) {
	signature, err := hostKey.Sign(rand.Reader, []byte("panemux: the secret behind HTTP cookies"))
	if err != nil {
		return nil, err
	}
	key, err := hkdf.Key(sha256.New, signature.Blob, nil, "seal", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	id := sha256.Sum256(hostKey.PublicKey().Marshal())
	return &sealer{aead: aead, server: hex.EncodeToString(id[:4])}, err
}

func (s *sealer) wrap(as seal, token string) string {
	plain := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(as.life).Unix()))
	return base64.RawURLEncoding.EncodeToString(s.aead.Seal(nil, nil, append(plain, token...), []byte(as.use)))
}

func (s *sealer) unwrap(as seal, text string) (token string, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return "", false
	}
	plain, err := s.aead.Open(nil, nil, sealed, []byte(as.use))
	if err != nil || time.Now().Unix() > int64(binary.BigEndian.Uint64(plain)) {
		return "", false
	}
	return string(plain[8:]), true
}

func (s *sealer) cookieName(as seal) string { return cookiePrefix + as.use + "_" + s.server }

// cookieTokens returns the tokens in the request's cookies. There may be several
// of one name, since a page on any port of this host can add its own.
func (s *sealer) cookieTokens(r *request, as seal) (tokens []string) {
	for _, cookie := range r.CookiesNamed(s.cookieName(as)) {
		if token, ok := s.unwrap(as, cookie.Value); ok {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// setCookie stores token in the browser; an empty one removes the cookie.
func (s *sealer) setCookie(w http.ResponseWriter, r *request, as seal, token string) {
	cookie := &http.Cookie{
		Name:     s.cookieName(as),
		Path:     as.path,
		MaxAge:   -1,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.scheme == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
	if token != "" {
		cookie.Value, cookie.MaxAge = s.wrap(as, token), int(as.life.Seconds())
	}
	http.SetCookie(w, cookie)
}
