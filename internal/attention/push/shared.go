package push

import "github.com/panemux/panemux/internal/ledger"

// The key and the subscriptions are one record, since none is any use without that key.
const sharedName = "push"

// Share makes the subscriptions those of a ledger that is yet to be started. Those in the file are taken over if the hubs have no key yet.
func (s *Store) Share(l *ledger.Ledger) {
	own := s.current()
	s.set(state{})
	s.shared = ledger.NewTable(l, sharedName, func(records map[string]state) { s.set(records[sharedName]) })
	l.OnLoad(func() error {
		return s.shared.Edit(func(records map[string]state) error {
			switch key := records[sharedName].PublicKey; {
			case key == "" && own.PublicKey != "":
				records[sharedName] = own
			case key != own.PublicKey && len(own.Subscriptions) > 0:
				s.log.Warn("the hubs have another key for push, so the browsers that subscribed to this one alone must do so again")
			}
			return nil
		})
	})
}
