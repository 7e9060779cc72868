// Package push sends marks to browsers with Web Push, and keeps their subscriptions.
package push

import (
	"context"
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/panemux/panemux/internal/attention/delivery"
	"github.com/panemux/panemux/internal/ledger"
)

const (
	maxSubscriptions = 64
	maxEndpoint      = 2048
	authSize         = 16

	// maxBody leaves room in a push of 4 KiB for the title and for JSON's escapes.
	maxBody = 400
	// lifetime is how long a push waits for a phone that is off.
	lifetime = 24 * time.Hour

	// contact is who a push service may turn to. Apple's refuses a local address.
	contact = "https://github.com/panemux/panemux"
)

// A Subscription is one browser's.
type Subscription struct {
	webpush.Subscription
	Who        string    `json:"who"`
	Credential string    `json:"credential"` // with which it ends
	CreatedAt  time.Time `json:"created_at"`
}

// A Store holds the subscriptions of a state directory.
type Store struct {
	log    *slog.Logger
	valid  func(credential string) bool
	client *http.Client

	changing sync.Mutex // held across a change and its saving
	file     *file
	shared   *ledger.Table[state] // unless it is nil, it takes the place of the file

	mu     sync.Mutex
	state  state
	queues map[string]*delivery.Queue // by endpoint
	ended  sync.WaitGroup             // of the queues that have been dropped
}

// Open reads the subscriptions in dir. Valid says whether a credential is still an owner's. The caller must close the store.
func Open(dir string, valid func(credential string) bool, log *slog.Logger) *Store {
	s := &Store{log: log, valid: valid, client: delivery.NewClient(), queues: map[string]*delivery.Queue{}}
	s.file, s.state = openFile(dir, log)
	return s
}

// Close drops what has not been sent.
func (s *Store) Close() {
	s.mu.Lock()
	s.dropQueuesLocked(func(string) bool { return true })
	s.queues = nil
	s.mu.Unlock()
	s.ended.Wait()
}

func (s *Store) dropQueuesLocked(unwanted func(endpoint string) bool) {
	for endpoint, q := range s.queues {
		if unwanted(endpoint) {
			q.Stop()
			s.ended.Go(q.Close)
			delete(s.queues, endpoint)
		}
	}
}

func (s *Store) current() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// change applies edit, and forgets the subscriptions whose credentials have ended.
func (s *Store) change(edit func(*state) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	edited := func(next state) (state, error) {
		next.Version, next.Subscriptions = formatVersion, s.inForce(next.Subscriptions)
		err := edit(&next)
		return next, err
	}
	if s.shared != nil {
		return s.shared.Edit(func(records map[string]state) (err error) {
			records[sharedName], err = edited(records[sharedName])
			return err
		})
	}
	next, err := edited(s.current())
	if err == nil {
		err = s.file.write(next)
	}
	if err == nil {
		s.set(next)
	}
	return err
}

func (s *Store) set(next state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = next
	s.dropQueuesLocked(func(endpoint string) bool { return next.index(endpoint) < 0 })
}

// Key returns the server's public key, which a browser subscribes with. It makes one if there is none.
func (s *Store) Key() (string, error) {
	if key := s.current().PublicKey; key != "" {
		return key, nil
	}
	err := s.change(func(st *state) (err error) {
		if st.PublicKey == "" {
			st.PrivateKey, st.PublicKey, err = webpush.GenerateVAPIDKeys()
		}
		return err
	})
	return s.current().PublicKey, err
}

// List returns the subscriptions in force.
func (s *Store) List() []Subscription { return s.inForce(s.current().Subscriptions) }

func (s *Store) inForce(all []Subscription) []Subscription {
	return slices.DeleteFunc(slices.Clone(all), func(sub Subscription) bool { return !s.valid(sub.Credential) })
}

// Add takes a browser's PushSubscription as JSON, in place of any with its endpoint.
func (s *Store) Add(subscription, who, credential string) (Subscription, error) {
	sub := Subscription{Who: who, Credential: credential, CreatedAt: time.Now()}
	if err := json.Unmarshal([]byte(subscription), &sub.Subscription); err != nil {
		return sub, fmt.Errorf("the subscription is not JSON with an endpoint and keys: %w", err)
	}
	if err := sub.check(); err != nil {
		return sub, err
	}
	if _, err := s.Key(); err != nil {
		return sub, err
	}
	return sub, s.change(func(st *state) error {
		if st.remove(sub.Endpoint); len(st.Subscriptions) >= maxSubscriptions {
			return fmt.Errorf("%d browsers are subscribed already; remove one", maxSubscriptions)
		}
		st.Subscriptions = append(st.Subscriptions, sub)
		return nil
	})
}

func (sub Subscription) check() error {
	if parsed, err := url.Parse(sub.Endpoint); err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" || len(sub.Endpoint) > maxEndpoint {
		return fmt.Errorf("a subscription's endpoint is an https:// URL of at most %d bytes", maxEndpoint)
	}
	auth, authErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(sub.Keys.Auth, "="))
	point, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(sub.Keys.P256dh, "=")) // If not, it is no point either.
	if _, err := ecdh.P256().NewPublicKey(point); err != nil || authErr != nil || len(auth) != authSize {
		return fmt.Errorf("a subscription's keys are p256dh, a point on P-256, and auth, %d bytes, both in base64url", authSize)
	}
	return nil
}

// Service is the host that the subscription's pushes go through. The rest of its endpoint is a secret.
func (sub Subscription) Service() string {
	parsed, err := url.Parse(sub.Endpoint)
	if err != nil {
		return ""
	}
	return parsed.Host
}

// Remove ends the subscription with this endpoint, if there is one.
func (s *Store) Remove(endpoint string) error {
	return s.change(func(st *state) error {
		st.remove(endpoint)
		return nil
	})
}

// Post sends an alert to every subscriber. It never waits.
func (s *Store) Post(alert delivery.Alert) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sub := range s.state.Subscriptions {
		if s.queues == nil {
			return
		}
		if alert.KeptFrom != nil && alert.KeptFrom(sub.Credential) {
			continue
		}
		if s.queues[sub.Endpoint] == nil {
			s.queues[sub.Endpoint] = delivery.NewQueue(s.log.With("to", sub.Service()), func(ctx context.Context, alerts []delivery.Alert) error {
				return s.send(ctx, sub.Endpoint, alerts)
			})
		}
		s.queues[sub.Endpoint].Post(alert)
	}
}

// TopicOf returns a session's, in the form that RFC 8030 allows: up to 32 characters of base64url, which HOST/ID is not.
func TopicOf(id string) string {
	if !strings.Contains(id, "/") {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return base64.RawURLEncoding.EncodeToString(sum[:24])
}

// A message is what the page's service worker shows.
type message struct {
	Title  string `json:"title"`
	Body   string `json:"body"`
	ID     string `json:"id,omitempty"` // of the session, unless there are several
	Reason string `json:"reason,omitempty"`
}

func (s *Store) send(ctx context.Context, endpoint string, alerts []delivery.Alert) error {
	st := s.current()
	i := st.index(endpoint)
	if i < 0 || !s.valid(st.Subscriptions[i].Credential) {
		return s.change(func(*state) error { return nil }) // It forgets the subscription, unless the credential proves good after all.
	}
	var m message
	if m.Title, m.Body = delivery.Summary(alerts); len(alerts) == 1 {
		m.ID, m.Reason = alerts[0].Session.ID, alerts[0].Session.Attention.Reason
	}
	m.Body = fmt.Sprintf("%.*s", maxBody, m.Body)
	payload, _ := json.Marshal(m) // It has nothing that JSON cannot hold.

	//nolint:bodyclose // Outcome closes it.
	err := delivery.Outcome(webpush.SendNotificationWithContext(ctx, payload, &st.Subscriptions[i].Subscription, &webpush.Options{
		HTTPClient: s.client, Subscriber: contact, VAPIDPublicKey: st.PublicKey, VAPIDPrivateKey: st.PrivateKey,
		TTL: int(lifetime.Seconds()), Urgency: webpush.UrgencyHigh, Topic: TopicOf(m.ID), // A later push for the session replaces one that waits.
	}))
	if refusal, ok := errors.AsType[*delivery.RefusalError](err); ok && (refusal.Status == http.StatusNotFound || refusal.Status == http.StatusGone) {
		return s.Remove(endpoint)
	}
	return err
}
