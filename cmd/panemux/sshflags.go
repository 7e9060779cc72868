package main

import (
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sshd"
)

type sshFlags struct {
	SSH          string   `name:"ssh" default:"${ssh}" help:"The address of the SSH door, or off."`
	HostKey      string   `name:"ssh-host-key" type:"path" placeholder:"FILE" help:"An Ed25519 private key (default: host_key, in the state directory)."`
	Ciphers      []string `name:"ssh-ciphers" placeholder:"NAME" help:"The only ciphers to offer (default: the fastest that each client has)."`
	AllowSHA1    bool     `name:"ssh-allow-sha1" env:"PANEMUX_SSH_ALLOW_SHA1,PANEMUX_SSH_ALLOW_SHA_1" help:"Admit SSH clients that have nothing better than SHA-1."`
	GatewayPorts bool     `name:"ssh-gateway-ports" help:"Let ssh -R listen beyond loopback."`
}

func (f *sshFlags) config(sv *verbs.Service, dir stateDir) sshd.Config {
	return sshd.Config{Service: sv, StateDir: string(dir), Ciphers: f.Ciphers, AllowSHA1: f.AllowSHA1, GatewayPorts: f.GatewayPorts}
}

func (f *sshFlags) open(sv *verbs.Service, dir stateDir, bind listenFunc) (door, error) {
	server, err := sshd.New(f.config(sv, dir))
	if err != nil {
		return door{}, err
	}
	listener, err := bind("--ssh", f.SSH)
	if listener == nil {
		return door{}, err
	}
	sv.Addresses.SSHHost, sv.Addresses.SSHPort = reachableAt(listener)
	return door{listener, server.Serve}, nil
}
