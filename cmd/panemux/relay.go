package main

import (
	"io"
	"os"

	"github.com/panemux/panemux/internal/sys/relay"
)

// relayCommand joins its standard streams to the local door, for a client that comes through
// another SSH server. Our own SSH door answers the command itself.
type relayCommand struct{}

func (relayCommand) Run(state stateFlag) error {
	dir, err := state.dir()
	if err != nil {
		return err
	}
	conn, err := dir.dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := relay.Greet(os.Stdout); err != nil {
		return err
	}
	// Either end's leaving ends the process, and with it the other copy: a read of standard input cannot be interrupted.
	ended := make(chan error, 2)
	pass := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go pass(conn, os.Stdin)
	go pass(os.Stdout, conn)
	return <-ended
}
