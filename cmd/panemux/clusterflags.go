package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/internal/cluster"
	"github.com/panemux/panemux/internal/hub"
	"github.com/panemux/panemux/internal/hub/join"
	"github.com/panemux/panemux/internal/ledger"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/seal"
	"github.com/panemux/panemux/keys"
)

// shortestGrace is above the time between two looks at the ledger.
const shortestGrace = 2 * time.Second

type clusterFlags struct {
	NATS      []string      `name:"nats" placeholder:"URL" help:"Be one of several hubs, which share these NATS servers and one SSH host key."`
	HubName   string        `placeholder:"NAME" help:"This hub's name, which is also that of the host of its own sessions (default: the machine's)."`
	NATSCreds string        `name:"nats-creds" type:"path" placeholder:"FILE" help:"A credentials file for NATS."`
	NATSCA    string        `name:"nats-ca" type:"path" placeholder:"FILE" help:"The PEM certificates that NATS's is checked against (default: the system's)."`
	NATSCert  string        `name:"nats-cert" type:"path" placeholder:"FILE" help:"A PEM certificate to show to NATS."`
	NATSKey   string        `name:"nats-key" type:"path" placeholder:"FILE" help:"Its private key."`
	NATSGrace time.Duration `name:"nats-grace" default:"5m" help:"How long shared keys and tokens still hold while NATS is out of reach."`
}

func (f clusterFlags) name() (string, error) {
	if f.HubName != "" {
		return f.HubName, nil
	}
	machine, err := os.Hostname()
	name, _, _ := strings.Cut(strings.ToLower(machine), ".")
	return name, err
}

// openCluster does nothing without --nats. It leaves the ledger for the doors to add to, and for startCluster to start.
func (s *server) openCluster(f clusterFlags) error {
	if len(f.NATS) == 0 {
		return nil
	}
	if f.NATSGrace < shortestGrace {
		return fmt.Errorf("--nats-grace must be at least %v", shortestGrace)
	}
	name, err := f.name()
	if err != nil {
		return err
	}
	if kind := s.Keys.HostKey().PublicKey().Type(); kind != ssh.KeyAlgoED25519 {
		return fmt.Errorf("--nats: the host key is %s, not Ed25519", kind)
	}
	key, err := seal.FromHostKey(s.Keys.HostKey(), "panemux: the secret that hubs share")
	if err != nil {
		return err
	}
	if s.cluster, err = cluster.Connect(cluster.Config{
		Name: name, URLs: f.NATS, Credentials: f.NATSCreds, CA: f.NATSCA, Cert: f.NATSCert, CertKey: f.NATSKey, Key: key, Log: s.Log,
	}); err != nil {
		return fmt.Errorf("--nats: %w", err)
	}
	s.onClose(s.cluster.Close)
	if s.Ledger, err = ledger.New(ledger.Config{Conn: s.cluster.Conn, Key: key, Grace: f.NATSGrace, Log: s.Log}); err != nil {
		return err
	}
	s.onClose(s.Ledger.Close)
	if err := s.Keys.JoinLedger(s.Ledger, name); err != nil {
		return fmt.Errorf("--hub-name: %w", err)
	}
	s.Home = name
	s.Layouts.Share(s.Ledger, name)
	s.alerts.push.Share(s.Ledger)
	s.alerts.ledger = s.Ledger
	return nil
}

// startCluster returns the doors by which the other hubs, and this one's own sessions, are reached.
// It goes on without NATS, as sessions must not depend on that.
func (s *server) startCluster(c *serveCommand, links *hub.Hub) (doors []door, err error) {
	s.Ledger.OnChange(links.Review)
	if err := s.cluster.CheckName(s.stopping); err != nil {
		return nil, err
	}
	if err := s.Ledger.Start(); errors.Is(err, ledger.ErrForeign) {
		return nil, err
	} else if err != nil {
		err = cmp.Or(s.cluster.Unreached, err)
		s.Log.Warn("starting without NATS", "cause", err)
		s.warnings = append(s.warnings, fmt.Sprintf("not one of the hubs yet, and still trying: %v", err))
	}
	s.home = newMembership()
	s.home.Host = join.NewHome(join.Config{Service: s.Service.Service, Runner: s.Service, Most: keys.Owner, Tried: s.home.tried})
	if err := s.home.openDoors(s.Service, c.sshFlags.config(s.Service, s.dir), s.dir, func(ctx context.Context) { s.home.RunAtHome(ctx, links) }); err != nil {
		return nil, err
	}
	return append(s.home.doors, door{serve: func(ctx context.Context, _ net.Listener) error {
		return s.cluster.Run(ctx, links.Follow, links.Serve)
	}}), nil
}

// measure adds the metrics of links, and of any other hubs.
func (s *server) measure(links *hub.Hub) {
	add := func(name, help string, read func() int64) {
		s.Measures = append(s.Measures, service.Measure{Name: "panemux_" + name, Help: help, Read: func() float64 { return float64(read()) }})
	}
	add("links", "Links that hosts have open to this hub.", func() int64 { return int64(links.Census().Links) })
	add("link_joins_total", "Links that hosts have opened to this hub.", func() int64 { return links.Census().Joins })
	if s.cluster == nil {
		return
	}
	add("hubs", "Other hubs that this one is linked to.", func() int64 { return int64(links.Census().Hubs) })
	add("relays", "Streams that this hub carries between another hub and a host.", func() int64 { return links.Census().Relays })
	add("relayed_bytes_total", "Bytes of those streams.", func() int64 { return links.Census().RelayedBytes })
	add("nats_holes_total", "Links between hubs that ended because NATS lost a message.", s.cluster.Broken)
	add("nats_confirmed_timestamp_seconds", "When this hub last knew its copy of the shared store to be whole.", func() int64 {
		return max(0, s.Ledger.Confirmed().Unix())
	})
}
