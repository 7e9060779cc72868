// Package cluster connects a hub to the others through NATS. It finds them, and carries a stream of bytes each way between each two.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/panemux/panemux/internal/sys/seal"
	"github.com/panemux/panemux/internal/sys/wake"
)

const (
	// A connection is given up after unansweredPings, so that a frozen server is left within four seconds.
	pingInterval    = time.Second
	unansweredPings = 3
	connectTime     = 2 * time.Second
	reconnectPause  = 250 * time.Millisecond
)

// Config configures a Cluster.
type Config struct {
	Name string   // this hub's
	URLs []string // of NATS servers, any of which will do
	// Files for NATS, each of which may be empty.
	Credentials, CA, Cert, CertKey string

	Key *seal.Key
	Log *slog.Logger
}

// A Cluster is one hub's connection to NATS.
type Cluster struct {
	// Conn comes back by itself. While it is away, nothing is kept to be sent later.
	Conn *nats.Conn
	// Unreached says why the first try at that failed, if it did.
	Unreached error

	config   Config
	instance string
	lost     chan struct{} // woken when the connection fails
	noise    *rate.Limiter // of log lines

	tried     chan error // the first failure to connect
	connected chan struct{}
	broken    atomic.Int64
}

// Connect fails for a mistake in config. It returns a cluster, which the caller must close, even if NATS is out of reach.
func Connect(config Config) (c *Cluster, err error) {
	c = &Cluster{
		config: config, instance: rand.Text(), lost: make(chan struct{}, 1), noise: rate.NewLimiter(rate.Every(time.Minute), 5),
		tried: make(chan error, 1), connected: make(chan struct{}),
	}
	if c.Conn, err = nats.Connect(strings.Join(config.URLs, ","), c.options()...); err != nil {
		if _, malformed := errors.AsType[*url.Error](err); malformed { // Its text has any password.
			err = errors.New("an address is not like nats://host:4222")
		}
		return nil, err
	}
	select {
	case <-c.connected:
	case c.Unreached = <-c.tried:
	}
	return c, nil
}

func (c *Cluster) options() []nats.Option {
	log := c.config.Log
	options := []nats.Option{
		nats.Name("panemux " + c.config.Name), nats.Timeout(connectTime), nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(unansweredPings),
		nats.FlusherTimeout(connectTime), nats.ReconnectOnFlusherError(), nats.ReconnectBufSize(-1),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectPause), nats.ReconnectJitter(reconnectPause, reconnectPause),
		nats.ConnectHandler(func(*nats.Conn) { close(c.connected) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected to NATS again", "server", conn.ConnectedAddr()) }),
		nats.DisconnectErrHandler(func(conn *nats.Conn, err error) {
			if wake.Up(c.lost); !conn.IsClosed() {
				log.Warn("the connection to NATS has failed", "cause", err)
			}
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			select {
			case c.tried <- err:
			default:
			}
			c.complain("cannot connect to NATS", "cause", err)
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.complain("NATS reports an error", "cause", err) }),
	}
	if c.config.Credentials != "" {
		options = append(options, nats.UserCredentials(c.config.Credentials))
	}
	if c.config.CA != "" {
		options = append(options, nats.RootCAs(c.config.CA))
	}
	if c.config.Cert != "" || c.config.CertKey != "" {
		options = append(options, nats.ClientCert(c.config.Cert, c.config.CertKey))
	}
	return options
}

// complain logs what may happen many times a second.
func (c *Cluster) complain(message string, args ...any) {
	if c.noise.Allow() {
		c.config.Log.Warn(message, args...)
	}
}

// Close is for after Run has returned.
func (c *Cluster) Close() { c.Conn.Close() }

// Broken counts the streams that have ended because NATS lost a message.
func (c *Cluster) Broken() int64 { return c.broken.Load() }

// CheckName fails if another hub answers to this one's name. It is for before Run.
func (c *Cluster) CheckName(ctx context.Context) error {
	twin, err := c.dial(ctx, c.config.Name, presence{})
	if err != nil {
		return nil //nolint:nilerr // Nobody has answered.
	}
	twin.Close()
	return fmt.Errorf("another hub is named %s; give each its own --hub-name", c.config.Name)
}

// A Handler uses a stream to or from another hub, until that fails or ctx ends.
type Handler func(ctx context.Context, hub string, conn io.ReadWriteCloser) error

func (c *Cluster) seal(label string, message any) []byte {
	plain, _ := json.Marshal(message) // It has only text and numbers.
	return c.config.Key.Seal(plain, label)
}

func (c *Cluster) open(label string, sealed []byte, message any) error {
	plain, err := c.config.Key.Open(sealed, label)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, message)
}
