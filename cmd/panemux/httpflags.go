package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/wsbridge"
)

type httpFlags struct {
	HTTP         string   `name:"http" default:"${http}" help:"The address of the HTTP door, or off."`
	NoAuth       bool     `help:"Ask for no token. For loopback only."`
	AllowOrigin  []string `placeholder:"ORIGIN" help:"Another site whose pages may use the server."`
	AllowHost    []string `placeholder:"NAME" help:"Another host name to answer to."`
	BasePath     string   `placeholder:"/PATH" help:"A prefix that every path arrives with."`
	PublicURL    string   `placeholder:"URL" help:"Where users reach the server, through a reverse proxy."`
	TrustedProxy []string `placeholder:"CIDR" help:"A reverse proxy whose X-Forwarded headers are believed."`
	TLSCert      string   `type:"path" placeholder:"FILE" help:"A PEM certificate chain, reloaded when it changes."`
	TLSKey       string   `type:"path" placeholder:"FILE" help:"Its private key."`
	ProxyListen  string   `placeholder:"ADDRESS" help:"Where browsers get proxied apps, or off (default: a free port beside --http)."`
	ProxyURL     string   `placeholder:"URL" help:"The origin of proxied apps, through a reverse proxy."`
	acmeFlags
}

func (f *httpFlags) open(sv *verbs.Service, dir stateDir, bind listenFunc) (door, error) {
	if len(f.ACME) > 0 && (f.HTTP == off || f.HTTP == "") {
		return door{}, errors.New("--acme needs the HTTP door, as with --http :443")
	}
	listener, err := bind("--http", f.HTTP)
	if listener == nil {
		return door{}, err
	}
	if f.ProxyListen == "" {
		bind = listen // No balancer could know the port.
	}
	proxyListener, err := bind("--proxy-listen", cmp.Or(f.ProxyListen, f.defaultProxyAddress()))
	if err != nil {
		listener.Close()
		return door{}, err
	}
	config := wsbridge.Config{
		Service: sv, NoAuth: f.NoAuth, AllowOrigins: f.AllowOrigin, AllowHosts: f.AllowHost,
		BasePath: f.BasePath, PublicURL: f.PublicURL, TrustedProxies: f.TrustedProxy, TLSCert: f.TLSCert, TLSKey: f.TLSKey,
		ProxyListener: proxyListener, ProxyURL: f.ProxyURL, SpoolDir: string(dir), Ledger: sv.Ledger,
	}
	startACME, err := f.secure(&config, dir)
	if err != nil {
		return door{}, err
	}
	server, err := wsbridge.New(config)
	if err != nil {
		return door{}, err
	}
	host, port := reachableAt(listener)
	sv.Addresses.WebURL = server.URL(net.JoinHostPort(host, strconv.Itoa(port)))
	return door{listener, func(ctx context.Context, l net.Listener) error {
		startACME(ctx)
		return server.Serve(ctx, l)
	}}, server.Check(listener)
}

// defaultProxyAddress takes any free port: the one after --http's is what a second server would ask for.
func (f *httpFlags) defaultProxyAddress() string {
	if f.PublicURL != "" || f.ProxyURL != "" {
		return off // No reverse proxy could know the port.
	}
	host, _, _ := net.SplitHostPort(f.HTTP) // It has been listened on.
	return net.JoinHostPort(host, "0")
}
