package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// off, as a door's address, leaves that door closed.
const off = "off"

// A takenError is a door's address that something else listens on.
type takenError struct{ flag, address string }

func (e *takenError) Error() string {
	return fmt.Sprintf("%s %s: the address is already in use; stop what has it, or choose another", e.flag, e.address)
}

// listen binds the address given to flag. It returns nil for a door that is off.
func listen(flag, address string) (net.Listener, error) {
	if address == off || address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, &takenError{flag, address}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", flag, address, err)
	}
	return listener, nil
}

// reachableAt is where a client finds listener: its address, or this machine's name if it listens on all.
func reachableAt(listener net.Listener) (host string, port int) {
	address := listener.Addr().(*net.TCPAddr)
	if name, err := os.Hostname(); err == nil && address.IP.IsUnspecified() {
		return name, address.Port
	}
	return address.IP.String(), address.Port
}
