package archive

import (
	"context"
	"runtime"
)

// turns keeps a processor free of reading and sealing, so that keys never wait for one. It bounds their memory too.
var turns = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

// takeTurn waits for the right to work on one segment. Its holder waits for nobody.
func takeTurn(ctx context.Context) (release func(), err error) {
	if ctx.Err() == nil {
		select {
		case turns <- struct{}{}:
			return func() { <-turns }, nil
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// inTurn does work in a turn.
func inTurn(ctx context.Context, work func()) error {
	release, err := takeTurn(ctx)
	if err == nil {
		defer release()
		work()
	}
	return err
}
