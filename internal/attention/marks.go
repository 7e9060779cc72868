package attention

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/sessions"
)

const (
	// maxMessage is the most characters in a mark's message.
	maxMessage = 500

	// awaitInterval is how often a session is looked at for someone who waits on its status.
	awaitInterval = 100 * time.Millisecond
)

// ranks say which mark may take another's place. An agent that asks a question rings too, and the question matters more.
var ranks = map[string]int{Bell: 0, Notification: 1, Finished: 1, Waiting: 2, Exited: 3}

func (w *watch) markLocked(reason, message string) {
	mark := &sessions.Attention{Reason: reason, Message: fmt.Sprintf("%.*s", maxMessage, message), Time: time.Now()}
	switch old := w.Mark; {
	case slices.Contains(w.board.config.Unmarked, reason):
	case w.audience.isLooking():
		if reason == Waiting {
			w.audience.owed = mark
		}
	case old != nil && ranks[old.Reason] > ranks[reason]:
	case old != nil && ranks[reason] <= ranks[Notification] && reason != Finished && old.Reason == reason && old.Message == mark.Message:
	default:
		w.Mark, w.fresh, w.audience.owed = mark, mark, nil
	}
}

func (w *watch) unmarkLocked(reason string) {
	if w.Mark != nil && w.Mark.Reason == reason {
		w.Mark = nil
	}
}

func (w *watch) seenLocked() { w.Mark, w.audience.owed = nil, nil }

func (w *watch) alert(reason, message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.markLocked(reason, message)
	w.publishLocked()
}

func (w *watch) stateLocked(stated status.Status, message string) {
	w.Said = statement{stated, fmt.Sprintf("%.*s", maxMessage, message), time.Now()}
	switch {
	case stated == status.Working:
		w.InTurn = true
	case stated == status.Idle && message != "": // A hook that only tells of the end.
		w.InTurn = true
	}
}

// Notify takes a program's word: a status that holds until someone types, or with none, a message to mark the session with.
func (b *Board) Notify(s *sessions.Session, stated status.Status, message string) {
	w := b.of(s)
	w.mu.Lock()
	defer w.mu.Unlock()
	if stated != "" {
		w.stateLocked(stated, message)
		w.reviewLocked()
		return
	}
	if w.Mark != nil && ranks[w.Mark.Reason] > ranks[Notification] && message != "" {
		w.Mark = nil // It was asked for in so many words.
	}
	w.markLocked(Notification, message)
	w.publishLocked()
}

// Seen clears the session's mark.
func (b *Board) Seen(s *sessions.Session) {
	w := b.of(s)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seenLocked()
	w.publishLocked()
}

// Typed takes the news that keys are about to be sent to the session. An owner's clear its mark.
func (b *Board) Typed(s *sessions.Session, keys []byte, byOwner bool) {
	w := b.of(s)
	w.mu.Lock()
	defer w.mu.Unlock()
	was := w.record
	if w.typedAt, w.Said, w.Long = time.Now(), (statement{}), ""; w.Asking != "" && bytes.ContainsAny(keys, "\r\n") {
		w.answered = w.typedAt
	}
	if byOwner {
		w.seenLocked()
	}
	if w.record != was {
		w.publishLocked()
	}
	if w.status != status.Exited && !w.ended {
		w.lookAgainLocked(status.Settle) // The keys may have no echo.
	}
}

// Await waits until the session has one of the statuses, and has had time to act on any keys. It fails if that exits instead.
func (b *Board) Await(ctx context.Context, s *sessions.Session, wanted []status.Status) error {
	w := b.of(s)
	for began := time.Now(); ; {
		w.mu.Lock()
		w.reviewLocked()
		now, sinceKeys, isPrompt := w.status, time.Since(w.typedAt), w.stint.since.IsZero() && !w.covered
		w.mu.Unlock()
		if w.hasExited() {
			now = status.Exited
		}
		switch {
		case !slices.Contains(wanted, now):
			if now == status.Exited {
				return fmt.Errorf("%w without coming to that status", sessions.ErrExited)
			}
		case now == status.Working, now == status.Exited, sinceKeys >= status.Lull, isPrompt && sinceKeys >= status.Settle:
			return nil
		}
		select {
		case <-time.After(min(awaitInterval+time.Since(began)/50, status.Settle)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
