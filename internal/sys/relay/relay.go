// Package relay is how the mux protocol begins on the standard streams of an SSH command.
//
// The client sends nothing until it has read the greeting. What runs may be a forced command, which would take frames for keys.
package relay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Command is what a client asks an SSH server to run.
const Command = "panemux relay"

const (
	greeting = "panemux relay 1\n"

	// maxPreamble bounds what a shell's start-up files may print first.
	maxPreamble = 64 << 10
)

// ErrNoGreeting means that something other than a relay has answered.
var ErrNoGreeting = errors.New("what answered is not panemux")

// Greet tells the client that frames may follow.
func Greet(w io.Writer) error {
	_, err := io.WriteString(w, greeting)
	return err
}

// AwaitGreeting reads up to the end of the greeting, and no further.
func AwaitGreeting(r *bufio.Reader) error {
	var heard strings.Builder
	for heard.Len() < maxPreamble {
		c, err := r.ReadByte()
		if err != nil {
			return fmt.Errorf("no greeting: %w", err)
		}
		if heard.WriteByte(c); strings.HasSuffix(heard.String(), greeting) {
			return nil
		}
	}
	return ErrNoGreeting
}
