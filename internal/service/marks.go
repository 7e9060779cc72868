package service

import (
	"github.com/panemux/panemux/internal/attention"
	"github.com/panemux/panemux/sessions"
)

// NewMarks are the marks that are set from now on, on the sessions that one caller may see. They cost far less than Events.
type NewMarks struct {
	service  *Service
	caller   Caller
	listener *attention.Listener
}

// ListenForMarks starts collecting marks, which the caller must close.
func (sv *Service) ListenForMarks(c Caller) *NewMarks {
	return &NewMarks{service: sv, caller: c, listener: sv.Attention.Listen()}
}

// News is ready when there may be something to take.
func (m *NewMarks) News() <-chan struct{} { return m.listener.News() }

// Take returns the sessions that have been marked since the last time, and still are.
func (m *NewMarks) Take() (marked []sessions.Info) {
	for _, id := range m.listener.Take() {
		if !m.service.sees(m.caller, id) {
			continue
		}
		if info, err := m.service.Describe(m.caller, id); err == nil && info.Attention != nil {
			marked = append(marked, info)
		}
	}
	return marked
}

// Close stops the collecting.
func (m *NewMarks) Close() { m.listener.Close() }
