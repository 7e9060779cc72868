package service

import (
	"errors"
	"slices"

	"github.com/panemux/panemux/internal/attention/push"
	"github.com/panemux/panemux/keys"
)

// A Subscriber manages Web Push, for a caller who was allowed to.
type Subscriber struct {
	service *Service
	caller  Caller
}

// Subscriber checks that c may have marks pushed to a browser. That makes the server connect to an address of c's choosing.
func (sv *Service) Subscriber(c Caller) (*Subscriber, error) {
	if err := sv.AuthorizeForHosts(c, keys.Share, ""); err != nil {
		return nil, err
	}
	return &Subscriber{sv, c}, nil
}

// Key returns the server's public key.
func (s *Subscriber) Key() (string, error) { return s.service.Push.Key() }

// List returns the subscriptions. A caller who is limited to some hosts has only its own.
func (s *Subscriber) List() []push.Subscription {
	return slices.DeleteFunc(s.service.Push.List(), func(sub push.Subscription) bool {
		return !s.caller.SeesHub() && sub.Credential != s.caller.Handle()
	})
}

// Add takes a browser's subscription, which lasts as long as the caller's token.
func (s *Subscriber) Add(subscription string) error {
	if s.caller.Handle() == "" {
		return errors.New("a subscription lasts as long as its token, so make it from the page and not with an SSH key")
	}
	added, err := s.service.Push.Add(subscription, s.caller.Name, s.caller.Handle())
	if err == nil {
		s.service.Record(s.caller, "push", "", "add "+added.Service())
	}
	return err
}

// Remove ends a subscription.
func (s *Subscriber) Remove(endpoint string) error {
	if !slices.ContainsFunc(s.List(), func(sub push.Subscription) bool { return sub.Endpoint == endpoint }) {
		return nil
	}
	s.service.Record(s.caller, "push", "", "remove")
	return s.service.Push.Remove(endpoint)
}
