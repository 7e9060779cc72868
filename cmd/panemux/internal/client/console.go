package client

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/panemux/panemux/sessions"
)

const (
	readSize = 32 << 10

	// maxTypeAhead bounds the keys kept while the link is down. More wait in the terminal.
	maxTypeAhead = 1 << 20
)

// A console is the process's standard streams, which may be a terminal.
type console struct {
	stdin, stdout, stderr *os.File
	isTerminal            bool
	resized               chan os.Signal
	cooked                *term.State // the modes to go back to; nil unless raw

	start sync.Once
	keys  chan []byte // closed at the end of input

	// These pass between the goroutine that sends input and the one that waits to reconnect.
	typeAhead []byte
	ended     bool
}

func openConsole(stdin, stdout, stderr *os.File) *console {
	c := &console{stdin: stdin, stdout: stdout, stderr: stderr, resized: make(chan os.Signal, 1), keys: make(chan []byte)}
	c.isTerminal = c.readsTerminal() && term.IsTerminal(int(stdout.Fd()))
	signal.Notify(c.resized, syscall.SIGWINCH)
	return c
}

func (c *console) close() {
	signal.Stop(c.resized)
	if c.isRaw() {
		_ = term.Restore(int(c.stdin.Fd()), c.cooked) // The terminal may have hung up.
	}
}

// size is zero without a terminal, and 80x24 for one that does not know its own.
func (c *console) size() (cols, rows int) {
	if !c.isTerminal {
		return 0, 0
	}
	cols, rows, _ = term.GetSize(int(c.stdout.Fd()))
	return min(cmp.Or(cols, 80), sessions.MaxCols), min(cmp.Or(rows, 24), sessions.MaxRows)
}

func (c *console) readsTerminal() bool { return term.IsTerminal(int(c.stdin.Fd())) }

func (c *console) isRaw() bool { return c.cooked != nil }

func (c *console) makeRaw() (err error) {
	if c.isTerminal && !c.isRaw() {
		c.cooked, err = term.MakeRaw(int(c.stdin.Fd()))
	}
	return err
}

func (c *console) warn(text string) {
	end := "\n"
	if c.isRaw() {
		end = "\r\n"
	}
	fmt.Fprint(c.stderr, "panemux: ", text, end)
}

// read returns the next input, or false at its end or when ctx ends.
func (c *console) read(ctx context.Context) (keys []byte, open bool) {
	if keys, c.typeAhead = c.typeAhead, nil; len(keys) > 0 {
		return keys, true
	}
	select {
	case keys, open = <-c.reading():
	case <-ctx.Done():
	}
	return keys, open
}

// keysWhileOffline is nil unless someone may be typing, and there is room to keep it.
func (c *console) keysWhileOffline() <-chan []byte {
	if !c.isRaw() || c.ended || len(c.typeAhead) >= maxTypeAhead {
		return nil
	}
	return c.reading()
}

// unread keeps what keysWhileOffline gave for the next read.
func (c *console) unread(keys []byte, open bool) {
	c.typeAhead, c.ended = append(c.typeAhead, keys...), !open
}

// reading starts a goroutine that ends with the input, or with the process: a read of
// standard input cannot be interrupted.
func (c *console) reading() <-chan []byte {
	c.start.Do(func() {
		go func() {
			defer close(c.keys)
			buffer := make([]byte, readSize)
			for {
				n, err := c.stdin.Read(buffer)
				if err != nil {
					return
				}
				c.keys <- bytes.Clone(buffer[:n])
			}
		}()
	})
	return c.keys
}
