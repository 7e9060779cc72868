package join

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/panemux/panemux/internal/hub/link"
	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/keys"
)

// maxRemote is above the length of any address.
const maxRemote = 64

// A visit is one link.
type visit struct {
	*Host
	welcome link.Welcome
}

// serve does what one stream is for. Its error is told to the hub.
func (v *visit) serve(ctx context.Context, stream wire.Stream, greeting link.Greeting) error {
	caller := service.Caller{
		Identity: greeting.As.Identity(v.Most), Door: service.DoorHub, Host: v.welcome.Name, Remote: roster.Text(greeting.Remote, maxRemote),
		Env: launch.FromClient(greeting.Env), Display: greeting.Display, WholeIDs: greeting.WholeIDs,
	}
	if v.home && greeting.As.Scoped { // Their hub may not have heard yet that this is one too.
		return keys.ErrDenied
	}
	if near := greeting.Nearby; v.home && near != nil {
		caller.Dir, caller.AgentSocket, caller.Inside, caller.Env = near.Dir, near.AgentSocket, near.Inside, near.Env
	}
	switch greeting.Purpose {
	case link.Call:
		wire.ServeCall(ctx, stream, v.Runner, caller)
		return nil
	case link.Ask:
		return v.answer(ctx, stream, caller)
	case link.Feed:
		return v.feed(ctx, stream, caller)
	case link.View:
		return v.view(ctx, stream, caller)
	case link.Tunnel:
		return v.tunnel(ctx, stream, caller, greeting.Tunnel)
	}
	return v.tooOld(fmt.Errorf("a stream for %.40q", greeting.Purpose))
}

func (v *visit) tooOld(lack error) error {
	return fmt.Errorf("this host runs panemux %s, which does not take that: %w", v.Service.Version, lack)
}

func (v *visit) answer(ctx context.Context, stream wire.Stream, caller service.Caller) error {
	frame, err := stream.Opening()
	if err != nil {
		return err
	}
	var question service.Question
	strict := json.NewDecoder(bytes.NewReader(frame.Payload))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&question); err != nil {
		return v.tooOld(err)
	}
	ctx, stop := stream.Listen(ctx, func(context.Context, wire.Frame) error { return nil })
	defer stop()
	answer, err := v.Service.Answer(ctx, caller, question)
	if err != nil {
		return err
	}
	frames := wire.NewWriter(stream)
	if err := json.NewEncoder(frames.Bytes(wire.Data)).Encode(answer); err != nil {
		return err
	}
	return frames.WriteJSON(wire.Exit, verbs.Exit{})
}
