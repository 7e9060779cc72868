package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"

	"github.com/panemux/panemux/cmd/panemux/internal/balancer"
	"github.com/panemux/panemux/internal/admission"
	"github.com/panemux/panemux/internal/sys/brisk"
)

type balancerFlags struct {
	ProxyProtocol []string `placeholder:"CIDR" help:"A load balancer that starts each SSH and HTTP connection with a PROXY header, which is believed."`
}

// A listenFunc is listen, or stands in for it.
type listenFunc func(flag, address string) (net.Listener, error)

// listenBehindBalancers returns the way to bind the doors that a balancer may lead to.
func (c *serveCommand) listenBehindBalancers(log *slog.Logger) (listenFunc, error) {
	if len(c.ProxyProtocol) > 0 && c.NoAuth {
		return nil, errors.New("--no-auth is for loopback only, so it cannot go with --proxy-protocol")
	}
	var trusted []netip.Prefix
	for _, text := range c.ProxyProtocol {
		network, err := admission.ParseNetwork(text)
		if err != nil {
			return nil, fmt.Errorf("--proxy-protocol: %w", err)
		}
		trusted = append(trusted, network)
	}
	return func(flag, address string) (net.Listener, error) {
		listener, err := listen(flag, address)
		if listener == nil {
			return nil, err
		}
		if len(trusted) > 0 {
			listener = balancer.Behind(trusted, listener, log)
		}
		return brisk.Listener(listener), nil
	}, nil
}
