package main

import (
	"net"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/wsbridge"
)

type httpFlags struct {
	HTTP         string   `name:"http" default:"127.0.0.1:8080" help:"The address of the HTTP door, or off."`
	NoAuth       bool     `help:"Ask for no token. For loopback only."`
	AllowOrigin  []string `placeholder:"ORIGIN" help:"Another site whose pages may use the server."`
	AllowHost    []string `placeholder:"NAME" help:"Another host name to answer to."`
	BasePath     string   `placeholder:"/PATH" help:"A prefix that every path arrives with."`
	PublicURL    string   `placeholder:"URL" help:"Where users reach the server, through a reverse proxy."`
	TrustedProxy []string `placeholder:"CIDR" help:"A reverse proxy whose X-Forwarded headers are believed."`
	TLSCert      string   `type:"path" placeholder:"FILE" help:"A PEM certificate chain, reloaded when it changes."`
	TLSKey       string   `type:"path" placeholder:"FILE" help:"Its private key."`
}

func (f *httpFlags) open(service *verbs.Service, _ stateDir) (door, error) {
	listener, err := listen("--http", f.HTTP)
	if listener == nil {
		return door{}, err
	}
	server, err := wsbridge.New(wsbridge.Config{
		Service: service, NoAuth: f.NoAuth, AllowOrigins: f.AllowOrigin, AllowHosts: f.AllowHost,
		BasePath: f.BasePath, PublicURL: f.PublicURL, TrustedProxies: f.TrustedProxy, TLSCert: f.TLSCert, TLSKey: f.TLSKey,
	})
	if err != nil {
		return door{}, err
	}
	service.Addresses.WebURL = strings.TrimSuffix(f.webURL(listener), "/") + "/"
	return door{listener, server.Serve}, server.Check(listener)
}

func (f *httpFlags) webURL(listener net.Listener) string {
	if f.PublicURL != "" {
		return f.PublicURL
	}
	host, port := reachableAt(listener)
	address := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(port)), Path: path.Join("/", f.BasePath)}
	if f.TLSCert != "" {
		address.Scheme = "https"
	}
	return address.String()
}
