package client

import "github.com/panemux/panemux/internal/verbs"

// An offer is what is done with standard input for a verb that takes it only if some comes at once.
type offer int

const (
	onRequest offer = iota // the verb asks, once its command has begun on the request's Peeked
	nothing
	atOnce // it cannot be peeked at
)

// prepareOffer looks at the input without taking any. What a person types is not for the verb.
func (c *client) prepareOffer() offer {
	stdin := c.console.stdin
	switch {
	case !verbs.LooksForPipe(c.request.Args):
		return onRequest
	case c.console.readsTerminal():
		return nothing
	case !awaitInput(stdin, verbs.PipeGrace):
		go func() { // It ends with the input, or with the process.
			if awaitInput(stdin, -verbs.PipeGrace) {
				if late, _ := peek(stdin); len(late) > 0 {
					c.console.warn(verbs.LateInput)
				}
			}
		}()
		return nothing
	}
	var err error
	switch c.request.Peeked, err = peek(stdin); {
	case err != nil:
		return atOnce
	case len(c.request.Peeked) == 0:
		return nothing
	}
	return onRequest
}

func (c *connection) makeOffer() {
	switch c.offer {
	case nothing:
		c.sending.Do(func() { _ = c.stream.CloseInput() }) // A failed link is for receive to report.
	case atOnce:
		c.startInput()
	}
}
