// Package hold runs a CI job's step as a session of a server that has joined a hub, and keeps a shell open if the step fails.
package hold

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/sys/quote"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	// joinTime is how long the step waits for the hub's first answer.
	joinTime = 3 * time.Second

	// partingTime is how long viewers have to take their sessions' last output, before the link goes.
	partingTime = 2 * time.Second
	partingPoll = 10 * time.Millisecond
)

// A Job is a step, and what is to happen after it.
type Job struct {
	Argv []string
	Dir  string
	Env  []string
	// Stdin is the step's. Without one, it reads its session's terminal.
	Stdin *os.File
	// Stdout gets the step's output, and Stderr what there is to say about it.
	Stdout, Stderr io.Writer
	// Signal returns the one that has ended Run's context.
	Signal func() syscall.Signal

	Link     *Link
	Token    string // is kept out of the output
	ReadOnly bool   // the hub's users may only watch

	Wait   time.Duration // for someone to attach to the shell
	Always bool          // a success gets a shell too
}

// A run is a Job under way.
type run struct {
	*Job
	service *service.Service
	caller  service.Caller
	started []*sessions.Session // even once they have been removed
}

// Run returns the step's status. It takes sv for its own, and leaves it with no session.
func (j *Job) Run(ctx context.Context, sv *service.Service) (status int, err error) {
	r := &run{Job: j, service: sv, caller: service.Caller{Identity: keys.Local(), Door: service.DoorLocal}}
	defer r.closeAll()
	r.Link.await(ctx, joinTime, func(now linkState) bool { return now.tried })
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if status, err = r.runStep(ctx); err == nil && ctx.Err() == nil && (status != 0 || r.Always) && r.Wait > 0 {
		if err := r.holdShell(ctx, status); err != nil {
			r.say("no shell is held: %v", err)
		}
	}
	return status, err
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintln(r.Stderr, "panemux:", mask(quote.Printable(fmt.Sprintf(format, args...)), r.Token))
}

// sayWays prints how to reach the session of this name.
func (r *run) sayWays(name string) {
	hub := r.Link.state().welcome
	if hub.SSH != "" {
		r.say("  %s attach %s/%s", hub.SSH, hub.Name, name)
	}
	r.say("  %ss/%s/%s", hub.WebURL, hub.Name, name)
}

func (r *run) start(spec sessions.Spec) (*sessions.Session, error) {
	spec.Dir = r.Dir
	info, err := r.service.Create(r.caller, spec)
	if err != nil {
		return nil, err
	}
	s, err := r.service.Sessions.Find(info.ID)
	if err == nil {
		r.started = append(r.started, s)
	}
	return s, err
}

func (r *run) closeAll() {
	all := slices.Concat(r.started, r.service.Sessions.List())
	r.closeListed()
	// A session that has been removed has no events.
	for deadline := time.Now().Add(partingTime); anyViewed(all) && time.Now().Before(deadline); {
		time.Sleep(partingPoll)
	}
	r.closeListed() // Someone may have started another meanwhile.
}

func (r *run) closeListed() {
	if _, err := r.service.CloseAll(r.caller); err != nil {
		r.say("%v", err)
	}
}

func anyViewed(all []*sessions.Session) bool {
	return slices.ContainsFunc(all, func(s *sessions.Session) bool { return len(s.Info().Viewers) > 0 })
}
