package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hub/join"
	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sshd"
	"github.com/panemux/panemux/wsbridge"
)

const (
	joinTokenVariable = "PANEMUX_JOIN_TOKEN"

	// firstTryTime is how long a server that is starting waits to say whether it has joined.
	firstTryTime = 5 * time.Second
)

type joinFlags struct {
	Join          []string  `placeholder:"URL" help:"Join the hub at this web address, or any of several, with the token in PANEMUX_JOIN_TOKEN."`
	JoinTokenFile string    `type:"path" placeholder:"FILE" help:"A file with that token."`
	JoinRole      keys.Role `default:"owner" enum:"owner,watcher" placeholder:"ROLE" help:"The most that the hub's users may do here: owner, or watcher."`

	readToken string                    // if it has been read already
	tried     func(link.Welcome, error) // if set, is told in place of the membership
}

// A membership is this server's part as a host.
type membership struct {
	*join.Host
	doors []door // for the hub's tunnels

	firstTry chan error
	mu       sync.Mutex
	welcome  link.Welcome // the latest
}

func (f joinFlags) token() (string, error) {
	if f.JoinTokenFile == "" {
		return cmp.Or(f.readToken, strings.TrimSpace(os.Getenv(joinTokenVariable))), nil
	}
	token, err := join.ReadToken(f.JoinTokenFile)
	if err != nil {
		return "", fmt.Errorf("--join-token-file: %w", err)
	}
	return token, nil
}

// open returns nil without --join.
func (f joinFlags) open(sv *verbs.Service, ssh sshd.Config, dir stateDir) (m *membership, err error) {
	if len(f.Join) == 0 {
		return nil, nil
	}
	m = newMembership()
	config := join.Config{Service: sv.Service, Runner: sv, Hubs: f.Join, Most: f.JoinRole, Tried: m.tried}
	if f.tried != nil {
		config.Tried = f.tried
	}
	if config.Token, err = f.token(); err != nil {
		return nil, err
	}
	if m.Host, err = join.New(config); err != nil {
		return nil, err
	}
	return m, m.openDoors(sv, ssh, dir, m.Run)
}

func newMembership() *membership { return &membership{firstTry: make(chan error, 1)} }

// openDoors gives the hub doors of its own, so that the others may be off. Run keeps the link.
func (m *membership) openDoors(sv *verbs.Service, ssh sshd.Config, dir stateDir, run func(context.Context)) error {
	sshDoor, err := sshd.New(ssh)
	if err != nil {
		return err
	}
	httpDoor, err := wsbridge.New(wsbridge.Config{Service: sv, SpoolDir: string(dir)})
	if err != nil {
		return err
	}
	m.doors = []door{
		{m.Listener(service.DoorSSH), sshDoor.Serve},
		{m.Listener(service.DoorHTTP), httpDoor.Serve},
		{serve: func(ctx context.Context, _ net.Listener) error {
			run(ctx)
			return nil
		}},
	}
	return nil
}

func (m *membership) tried(welcome link.Welcome, err error) {
	if err == nil {
		m.mu.Lock()
		m.welcome = welcome
		m.mu.Unlock()
	}
	select {
	case m.firstTry <- err:
	default:
	}
}

func (m *membership) welcomed() link.Welcome {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.welcome
}

func exposure(hub string) string {
	return "the link to " + hub + " is plain HTTP, so its token and keystrokes can be read on the way"
}

// awaitFirstTry returns what the person who has started the server should know. The server goes on trying, whatever it is:
// its sessions must not depend on the hub.
func (m *membership) awaitFirstTry(ctx context.Context) (warnings []string) {
	if hub := m.Exposed(); hub != "" {
		m.Service.Log.Warn("the link to the hub is plain HTTP, so its token and keystrokes can be read on the way", "hub", hub)
		warnings = append(warnings, exposure(hub))
	}
	var err error
	select {
	case err = <-m.firstTry:
	case <-time.After(firstTryTime):
		err = errors.New("the hub has not answered")
	case <-ctx.Done():
	}
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("not joined yet, and still trying: %v", err))
	}
	return warnings
}
