package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/unixsock"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/mux"
)

// guardInterval is how often the server looks whether its directory and socket are still there.
const guardInterval = time.Second

// A stateGuard holds the state directory's lock, and the local door in it, even if someone deletes them.
type stateGuard struct {
	dir  stateDir
	lock *os.File
}

func (g *stateGuard) release() { g.lock.Close() }

func (g *stateGuard) openLocalDoor(sv *verbs.Service, dir stateDir, _ listenFunc) (door, error) {
	bound, err := unixsock.Listen(dir.socket())
	if err != nil {
		return door{}, fmt.Errorf("cannot listen on %s: %w", dir.socket(), err)
	}
	listener := unixsock.NewLasting(bound, dir.socket())
	local := mux.Door{Runner: sv, Caller: service.Caller{Identity: keys.Local(), Door: service.DoorLocal}}
	return door{listener, func(ctx context.Context, l net.Listener) error {
		var guarding sync.WaitGroup
		defer guarding.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		guarding.Go(func() { g.watch(ctx, listener, sv.Log) })
		return local.ServeListener(ctx, l, sv.Log)
	}}, nil
}

func (g *stateGuard) watch(ctx context.Context, listener *unixsock.Lasting, log *slog.Logger) {
	for ticks := time.Tick(guardInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !unixsock.Missing(g.dir.socket()) {
			continue
		}
		err := g.relock()
		if err == nil {
			err = listener.Mend()
		}
		if err != nil {
			log.Error("the server's socket was deleted, and cannot be made again", "cause", err)
		} else {
			log.Warn("the server's socket was deleted, and has been made again", "path", g.dir.socket())
		}
	}
}

// relock locks the directory at the path, unless that is still the one that is locked.
func (g *stateGuard) relock() error {
	locked, err := g.lock.Stat()
	if err != nil {
		return err
	}
	if present, err := os.Stat(string(g.dir)); err == nil && os.SameFile(locked, present) {
		return nil
	}
	lock, err := g.dir.lock()
	if err != nil {
		return err
	}
	g.lock.Close()
	g.lock = lock
	return nil
}
