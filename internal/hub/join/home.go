package join

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/hub/link"
)

// A Hub is the one in this process.
type Hub interface {
	Welcome(name string) link.Welcome
	AdmitHome(context.Context, io.ReadWriteCloser, link.Hello) error
}

// NewHome returns the host that is a hub's own machine, by which the other hubs reach its sessions. It needs no Hubs or Token.
func NewHome(config Config) *Host {
	return &Host{Config: config, instance: rand.Text(), doors: map[string]*listener{}, home: true}
}

// RunAtHome is Run for a host from NewHome.
func (h *Host) RunAtHome(ctx context.Context, hub Hub) {
	defer h.typists.close()
	for ctx.Err() == nil {
		var serving sync.WaitGroup
		ours, theirs := net.Pipe()
		serving.Go(func() { _ = link.Serve(ctx, ours, (&visit{Host: h, welcome: hub.Welcome(h.Service.Home)}).serve) })
		err := hub.AdmitHome(ctx, theirs, h.hello())
		if serving.Wait(); ctx.Err() != nil {
			return
		}
		h.tell(link.Welcome{}, err)
		h.Service.Log.Error("this hub's own sessions are out of reach", "cause", err)
		select {
		case <-time.After(longestPause):
		case <-ctx.Done():
		}
	}
}
