package push

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/attention/delivery"
	"github.com/panemux/panemux/sessions"
)

var quiet = slog.New(slog.DiscardHandler)

func subscription(endpoint string) string {
	key, _ := ecdh.P256().GenerateKey(rand.Reader)
	encode := base64.RawURLEncoding.EncodeToString
	return fmt.Sprintf(`{"endpoint":%q,"keys":{"p256dh":%q,"auth":%q}}`, endpoint, encode(key.PublicKey().Bytes()), encode(make([]byte, authSize)))
}

func TestASubscriptionEndsWithItsCredentialOrItsService(t *testing.T) {
	var pushed []string
	service := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pushed = append(pushed, r.URL.Path)
		w.WriteHeader(map[string]int{"/good": 201, "/revoked": 201, "/gone": 410, "/unknown": 404}[r.URL.Path])
	}))
	defer service.Close()
	dir, revoked := t.TempDir(), ""
	valid := func(credential string) bool { return credential != revoked }
	s := Open(dir, valid, quiet)
	s.client = service.Client()
	defer s.Close()
	names := []string{"good", "revoked", "gone", "unknown"}
	for _, name := range names {
		if _, err := s.Add(subscription(service.URL+"/"+name), name, name); err != nil {
			t.Fatal(err)
		}
	}
	revoked = "revoked"
	// The longest that JSON can make of a name and a message still fits a push.
	alert := delivery.Alert{Session: sessions.Info{ID: "0123456789ab", Name: strings.Repeat("<", 100), Attention: &sessions.Attention{Reason: "waiting", Message: strings.Repeat("<", 500), Time: time.Now()}}}
	for _, name := range names {
		if err := s.send(t.Context(), service.URL+"/"+name, []delivery.Alert{alert}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	revoked = ""
	again := Open(dir, valid, quiet)
	if left := again.List(); len(left) != 1 || left[0].Who != "good" || strings.Join(pushed, "") != "/good/gone/unknown" || again.current().PublicKey != s.current().PublicKey {
		t.Errorf("pushed to %q, and left are %+v", pushed, left)
	}
}

func TestBadSubscriptionsAreExplained(t *testing.T) {
	s := Open(t.TempDir(), func(string) bool { return true }, quiet)
	for text, want := range map[string]string{
		"{": "not JSON", subscription("http://push.example/a"): "https://", `{"endpoint":"https://push.example/a"}`: "p256dh",
	} {
		if _, err := s.Add(text, "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestFormatOneOpensAndALaterOneIsLeftAlone(t *testing.T) {
	const stored = `{"version":%d,"private_key":"a","public_key":"b","subscriptions":[{"endpoint":"https://push.example/a","keys":{"auth":"c","p256dh":"d"},` +
		`"who":"ann","credential":"token:00","created_at":"2026-01-01T00:00:00Z"}]}`
	for version, opens := range map[int]bool{1: true, 2: false} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, fileName), fmt.Appendf(nil, stored, version), 0o600); err != nil {
			t.Fatal(err)
		}
		s := Open(dir, func(credential string) bool { return credential == "token:00" }, quiet)
		if key, err := s.Key(); opens != (key == "b" && len(s.List()) == 1) || opens != (err == nil) {
			t.Errorf("format %d: %q, %v, %+v", version, key, err, s.List())
		}
	}
}

func TestATopicIsOneThatServicesTake(t *testing.T) {
	allowed := regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`)
	topics := map[string]bool{}
	for _, id := range []string{"84e03e63d119", "gpu1/84e03e63d119", strings.Repeat("h", 53) + "/84e03e63d119"} {
		if topic := TopicOf(id); !allowed.MatchString(topic) || topics[topic] {
			t.Errorf("%s has the topic %q", id, topic)
		} else {
			topics[topic] = true
		}
	}
}
