// Package join is a host's side of its link to a hub. It dials out, comes back by itself, and does what the hub asks within a cap.
package join

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

const (
	dialTime  = 10 * time.Second
	maxAnswer = 500 // characters of a refusal
)

// ErrRefused is wrapped by the error for a token that the hub does not take.
var ErrRefused = errors.New("the hub refused the token")

// Config describes a Host.
type Config struct {
	Service *service.Service
	Runner  verbs.Runner
	// Hubs are web addresses, any of which will do.
	Hubs  []string
	Token string
	// Most is the greatest role that the hub's users have here: an Owner's or a Watcher's.
	Most keys.Role
	// Tried, if set, is told how each try went: with the hub's welcome once it lists this host, or with the failure.
	Tried func(link.Welcome, error)
}

// A Host is this server, as a member of a hub.
type Host struct {
	Config
	hubs     []*url.URL
	instance string
	home     bool // it is the hub's own machine
	typists  typists
	doors    map[string]*listener
	online   atomic.Bool
}

// New checks config, and dials nothing yet.
func New(config Config) (*Host, error) {
	h := &Host{Config: config, instance: rand.Text(), doors: map[string]*listener{}}
	for _, address := range config.Hubs {
		hub, err := websock.Address(strings.TrimSpace(address))
		if err != nil || hub.User != nil || hub.RawQuery != "" {
			return nil, errors.New("--join takes the hub's web address, such as https://hub.example.com, with no token in it")
		}
		hub.Path = strings.TrimSuffix(hub.Path, "/") + link.Route
		h.hubs = append(h.hubs, hub)
	}
	if !isToken(config.Token) {
		return nil, errors.New("--join needs a host's token, in PANEMUX_JOIN_TOKEN or --join-token-file; on the hub, `panemux token add NAME --role host` makes one")
	}
	return h, nil
}

// Exposed returns the first hub that is reached beyond this machine without TLS, or "".
func (h *Host) Exposed() string {
	for _, hub := range h.hubs {
		if address, _ := netip.ParseAddr(hub.Hostname()); hub.Scheme == "ws" && !address.IsLoopback() && hub.Hostname() != "localhost" {
			return hub.Host
		}
	}
	return ""
}

// Online reports whether it has a link.
func (h *Host) Online() bool { return h.online.Load() }

// Run keeps a link until ctx ends, and tells the hub ctx's cause.
func (h *Host) Run(ctx context.Context) {
	defer h.typists.close()
	var logged string
	for backoff := NewBackoff(len(h.hubs)); ; {
		lasted, err := h.visit(ctx, h.hubs[backoff.Hub()])
		if ctx.Err() != nil {
			return
		}
		if lasted > 0 || err.Error() != logged {
			logged = err.Error()
			h.Service.Log.Warn("there is no link to the hub; trying again", "cause", err)
		}
		h.tell(link.Welcome{}, err)
		select {
		case <-time.After(backoff.Failed(lasted, err)):
		case <-ctx.Done():
			return
		}
	}
}

func (h *Host) tell(welcome link.Welcome, err error) {
	if h.Tried != nil {
		h.Tried(welcome, err)
	}
}

// visit serves one link. It returns how long there was one, and why there is none.
func (h *Host) visit(ctx context.Context, hub *url.URL) (lasted time.Duration, err error) {
	conn, welcome, err := h.dial(ctx, hub)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	h.Service.Log.Info("joined the hub", "hub", hub.Host, "name", welcome.Name)
	h.online.Store(true)
	defer h.online.Store(false)
	began := time.Now()
	err = link.Serve(ctx, conn, (&visit{Host: h, welcome: welcome}).serve)
	return time.Since(began), fmt.Errorf("the link to %s has ended: %w", hub.Host, cmp.Or(err, errHungUp))
}

var errHungUp = errors.New("the hub hung up")

func (h *Host) hello() link.Hello {
	return link.Hello{
		Link: link.Version, Version: h.Service.Version, Instance: h.instance, HostKey: h.Service.Keys.Fingerprint(), ReadOnly: h.Most != keys.Owner,
	}
}

func (h *Host) dial(ctx context.Context, hub *url.URL) (_ io.ReadWriteCloser, welcome link.Welcome, err error) {
	header := link.Header(h.hello())
	header.Set("Authorization", "Bearer "+h.Token)
	conn, response, err := websock.Dial(ctx, hub, header, dialTime)
	if response == nil {
		return nil, welcome, fmt.Errorf("cannot reach %s: %w", hub.Host, err)
	}
	defer response.Body.Close()
	if err != nil {
		return nil, welcome, refusal(hub, response)
	}
	if welcome, err = link.FromHeader[link.Welcome](response.Header); err != nil {
		conn.Close()
		return nil, welcome, err
	}
	for _, text := range []*string{&welcome.Name, &welcome.WebURL, &welcome.SSH} {
		*text = roster.Text(*text, maxAnswer)
	}
	welcome.Name = cmp.Or(welcome.Name, "host") // A caller with no host's name would count as this machine's own.
	return websock.NewStream(conn), welcome, nil
}

func refusal(hub *url.URL, response *http.Response) error {
	text, _ := io.ReadAll(response.Body) // The library has kept only its start.
	reason := roster.Text(strings.TrimSpace(string(text)), maxAnswer)
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w: it is wrong, has expired, or has been removed", ErrRefused)
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s has no %s: the address is wrong, or its panemux is too old to be a hub", hub.Host, hub.Path)
	case !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain"):
		return fmt.Errorf("%s answered %s, not with a WebSocket", hub.Host, roster.Text(response.Status, maxAnswer))
	}
	return fmt.Errorf("%s answered: %s", hub.Host, reason)
}
