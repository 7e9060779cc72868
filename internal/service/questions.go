package service

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

const (
	// answerTime is how long a host has to answer, and fleetAnswerTime how long when all are asked.
	answerTime      = 15 * time.Second
	fleetAnswerTime = 5 * time.Second

	// maxAsked is how many hosts are asked at once.
	maxAsked = 64
)

// A Question is a call of the service, as a hub puts it to a host. One field is set. Fields are only ever added, at any depth,
// and a host refuses a question with one that it lacks: it may be a limit on what is to be done.
type Question struct {
	Order        *Order   `json:"order,omitempty"`
	FindOrCreate *Start   `json:"find_or_create,omitempty"`
	Restart      *Start   `json:"restart,omitempty"`
	Respawn      string   `json:"respawn,omitempty"`
	Modify       *Change  `json:"modify,omitempty"`
	Close        *Closing `json:"close,omitempty"`
	Checkpoint   string   `json:"checkpoint,omitempty"`
	Archived     bool     `json:"archived,omitempty"`
	Excerpt      *Excerpt `json:"excerpt,omitempty"`
}

// started is the answer to a question that may start a session.
type started struct {
	Session sessions.Info `json:"session"`
	Created bool          `json:"created"`
}

func answerWith(session sessions.Info, created bool, err error) (started, error) {
	return started{roster.Brief(session), created}, err
}

// Answer is a host's side of [Links.Ask].
func (sv *Service) Answer(ctx context.Context, c Caller, q Question) (answer any, err error) {
	var session sessions.Info
	switch {
	case q.Order != nil:
		return answerWith(sv.Begin(c, *q.Order))
	case q.FindOrCreate != nil:
		return answerWith(sv.FindOrCreate(c, *q.FindOrCreate))
	case q.Restart != nil:
		session, err = sv.Restart(c, *q.Restart)
	case q.Respawn != "":
		session, err = sv.Respawn(c, q.Respawn)
	case q.Modify != nil:
		session, err = sv.Modify(c, q.Modify.Session, *q.Modify)
	case q.Close != nil:
		return struct{}{}, sv.closeHere(c, *q.Close)
	case q.Checkpoint != "":
		s, err := sv.find(c, keys.View, q.Checkpoint)
		if err != nil {
			return nil, err
		}
		return checkpointOf(s), nil
	case q.Excerpt != nil:
		return sv.excerpt(ctx, c, *q.Excerpt)
	case q.Archived:
		return roster.ListOf(sv.archivedHere(c)), nil
	default:
		return nil, errors.New("the hub has asked nothing")
	}
	return answerWith(session, false, err)
}

// ask puts a question about a target, as the audit log is to name it, to a host.
func (sv *Service) ask(c Caller, host, event, target string, q Question, answer any) error {
	if _, err := sv.Host(c, host); err != nil {
		return err
	}
	sv.Record(c, event, target, "on "+host)
	ctx, cancel := context.WithTimeoutCause(context.Background(), answerTime, fmt.Errorf("host %s has not answered in %v, and may yet do what you asked", host, answerTime))
	defer cancel()
	return sv.Links.Ask(ctx, c, host, q, answer)
}

// askForSession is ask for a question whose answer is a session.
func (sv *Service) askForSession(c Caller, host, event, target string, q Question) (_ sessions.Info, created bool, err error) {
	var answer started
	if err := sv.ask(c, host, event, target, q, &answer); err != nil {
		return sessions.Info{}, false, err
	}
	session, ok := roster.Clean(host, answer.Session)
	if !ok {
		return session, false, fmt.Errorf("host %s has answered with no session", host)
	}
	return session, answer.Created, nil
}

// askEach calls ask for each of hosts, some at once, and returns the failures in order.
func askEach(ctx context.Context, hosts []roster.Host, ask func(ctx context.Context, i int) error) (failures []error) {
	results, turns := make([]error, len(hosts)), make(chan struct{}, maxAsked)
	var asking sync.WaitGroup
	for i, host := range hosts {
		turns <- struct{}{}
		asking.Go(func() {
			defer func() { <-turns }()
			ctx, cancel := context.WithTimeoutCause(ctx, fleetAnswerTime, fmt.Errorf("host %s has not answered in %v", host.Name, fleetAnswerTime))
			defer cancel()
			results[i] = ask(ctx, i)
		})
	}
	asking.Wait()
	for _, err := range results {
		if err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

// changeOn has a host change a session that Locate has put there, unless that failed.
func (sv *Service) changeOn(c Caller, host string, failure error, event, ref string, q Question) (sessions.Info, error) {
	if failure != nil {
		return sessions.Info{}, failure
	}
	session, _, err := sv.askForSession(c, host, event, ref, q)
	return session, err
}
