package main

import (
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/sshd"
)

type sshFlags struct {
	SSH          string   `name:"ssh" default:"127.0.0.1:2222" help:"The address of the SSH door, or off."`
	Ciphers      []string `name:"ssh-ciphers" placeholder:"NAME" help:"The ciphers to offer (default: AES-GCM)."`
	GatewayPorts bool     `name:"ssh-gateway-ports" help:"Let ssh -R listen beyond loopback."`
}

func (f *sshFlags) open(sv *verbs.Service, dir stateDir) (door, error) {
	server, err := sshd.New(sshd.Config{Service: sv, StateDir: string(dir), Ciphers: f.Ciphers, GatewayPorts: f.GatewayPorts})
	if err != nil {
		return door{}, err
	}
	listener, err := listen("--ssh", f.SSH)
	if listener == nil {
		return door{}, err
	}
	sv.Addresses.SSHHost, sv.Addresses.SSHPort = reachableAt(listener)
	return door{listener, server.Serve}, nil
}
