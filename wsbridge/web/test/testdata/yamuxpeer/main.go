// Command yamuxpeer is a hashicorp/yamux server on its standard input and
// output, for testing the page's client. A stream's first line says what the
// peer does with it.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/hashicorp/yamux"
)

func main() {
	stdio := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	session, err := yamux.Server(stdio, config)
	if err != nil {
		log.Fatal(err)
	}
	peer := &peer{session: session, outcomes: make(chan string)}
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return
		}
		go peer.serve(stream)
	}
}

type peer struct {
	session  *yamux.Session
	outcomes chan string // what streams could not say for themselves, having closed
}

func (p *peer) serve(stream *yamux.Stream) {
	defer stream.Close()
	input := bufio.NewReader(stream)
	command, _ := input.ReadString('\n')
	switch command {
	case "echo\n":
		_, _ = io.Copy(stream, input)
	case "digest\n":
		hash := sha256.New()
		_, _ = io.Copy(hash, input)
		fmt.Fprintf(stream, "%x", hash.Sum(nil))
	case "flood\n":
		for {
			if _, err := stream.Write(bytes.Repeat([]byte("y"), 100_000)); err != nil {
				p.outcomes <- err.Error()
				return
			}
		}
	case "close first\n":
		stream.Close()
		rest, _ := io.ReadAll(input)
		p.outcomes <- string(rest)
	case "outcome\n":
		fmt.Fprint(stream, <-p.outcomes)
	case "ping\n":
		_, err := p.session.Ping()
		fmt.Fprint(stream, err)
	case "open\n":
		back, err := p.session.Open()
		if err == nil {
			_, err = back.Read(make([]byte, 1))
		}
		fmt.Fprint(stream, err)
	case "go away\n":
		fmt.Fprint(stream, p.session.GoAway())
	}
}
