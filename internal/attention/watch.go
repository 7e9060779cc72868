package attention

import (
	"cmp"
	"sync"
	"time"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/sessions"
)

const (
	// steadyTime is how long a rule's new verdict must hold, since a program may be seen halfway through drawing.
	steadyTime = 300 * time.Millisecond
	// busyInterval is how often a session that no rule covers is looked at while its output goes on.
	busyInterval = 1500 * time.Millisecond
	// statementGrace is how long after a statement the output may still be that of the command which made it.
	statementGrace = time.Second
)

// quietLooks are the lengths of silence after which a session is looked at again. A program may come to a read with no output.
var quietLooks = []time.Duration{status.Settle, status.Lull, 2500 * time.Millisecond, longCommand + status.Lull, 15 * time.Second}

// A record is what is remembered of a session across a restart. Fields are only ever added.
type record struct {
	Mark   *sessions.Attention `json:"mark,omitempty"`
	Asking string              `json:"asking,omitempty"`  // tells the question that has been marked or seen; empty if none is open
	Said   statement           `json:"said,omitzero"`     // until it is void
	InTurn bool                `json:"in_turn,omitempty"` // an agent has been working, and has not been idle since
	Long   string              `json:"long,omitempty"`    // the command that has been running for long
}

// lastStatus stands in after a restart, until the screen has been rebuilt. It is empty if the record does not tell.
func (r record) lastStatus() status.Status {
	if r.Asking != "" {
		return status.Waiting
	}
	return r.Said.Status
}

// A statement is a status that a program has given for itself.
type statement struct {
	Status  status.Status `json:"status"`
	Message string        `json:"message,omitempty"`
	Time    time.Time     `json:"time"`
}

// A watch follows one session.
type watch struct {
	board   *Board
	session *sessions.Session

	mu sync.Mutex
	record
	status   status.Status
	ended    bool
	stint    stint
	typedAt  time.Time
	answered time.Time           // when a line was entered at the open question
	fresh    *sessions.Attention // a mark that is yet to be told of
	doubt    doubt
	audience audience

	timer    *time.Timer
	lookedAt time.Time
	offset   int64 // of the output, and the program in front, at the last change
	program  string
	covered  bool // by rules, at the last look
}

// A doubt is a verdict that has yet to hold for steadyTime.
type doubt struct {
	verdict status.Verdict
	since   time.Time
}

func (w *watch) hasExited() bool {
	select {
	case <-w.session.Done():
		return true
	default:
		return false
	}
}

// changed takes the news that something about the session is different.
func (w *watch) changed(info sessions.Info) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sameProgram, sameOutput := info.Foreground == w.program, info.Offset == w.offset
	switch w.offset, w.program = info.Offset, info.Foreground; {
	case sameProgram && sameOutput:
	case sameProgram && w.status == status.Working && !w.covered && time.Since(w.lookedAt) < busyInterval:
		w.lookAgainLocked(max(status.Settle-time.Since(info.LastActivity), 0) + updateLag)
	default:
		w.reviewLocked()
	}
}

// updateLag is just over the time between a busy session's updates, so that the next one comes first.
const updateLag = 150 * time.Millisecond

func (w *watch) review() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reviewLocked()
}

func (w *watch) lookAgainLocked(after time.Duration) {
	if w.timer != nil {
		w.timer.Reset(after)
		return
	}
	w.timer = time.AfterFunc(after, func() {
		if w.board.enter() {
			defer w.board.workers.Done()
			w.review()
		}
	})
}

func (w *watch) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended, w.record = true, (record{}); w.timer != nil {
		w.timer.Stop()
	}
	w.board.memory.put(w.session.ID(), w.record)
}

// reviewLocked looks at the session, and acts on what has changed.
func (w *watch) reviewLocked() {
	if w.ended || w.status == status.Exited {
		return
	}
	seen, ready := w.session.Observe()
	if !ready {
		w.lookAgainLocked(status.Settle)
		return
	}
	defer w.publishLocked()
	if seen.Exited {
		w.exitLocked(seen.Closing)
		return
	}
	w.lookedAt, w.covered = time.Now(), w.board.config.Rules.Cover(&seen.Observation)
	if seen.Statement != nil {
		if stated, err := status.Parse(seen.Statement.Status); err == nil {
			w.stateLocked(stated, seen.Statement.Message)
		}
	}
	verdict, steady := w.judgeLocked(&seen)
	if !steady {
		w.lookAgainLocked(steadyTime)
		return
	}
	w.status = verdict.Status
	w.followQuestionLocked(verdict, seen.Quiet)
	w.followTurnLocked(verdict, &seen)
	w.followCommandLocked(verdict, &seen)
	w.scheduleLocked(&seen)
}

func (w *watch) judgeLocked(seen *sessions.Sighting) (verdict status.Verdict, steady bool) {
	verdict = w.board.config.Rules.Judge(&seen.Observation)
	if verdict.Prompt && time.Since(w.Said.Time)-seen.Quiet > statementGrace { // Whatever said it has ended.
		w.Said, w.InTurn = statement{}, false
	}
	if said := w.Said; said.Status != "" {
		question := cmp.Or(said.Message, verdict.Question)
		return status.Verdict{Status: said.Status, Question: question, Asking: said.Time.UTC().Format(time.RFC3339Nano), Ruled: true}, true
	}
	if verdict.Prompt || verdict.Status == status.Working || !verdict.Ruled && !w.InTurn {
		w.doubt = doubt{}
		return verdict, true
	}
	if w.doubt.verdict != verdict {
		w.doubt = doubt{verdict, time.Now()}
	}
	return verdict, time.Since(w.doubt.since) >= steadyTime
}

func (w *watch) scheduleLocked(seen *sessions.Sighting) {
	still := min(seen.Quiet, time.Since(w.typedAt))
	next := w.audience.untilLapse()
	for _, silence := range quietLooks {
		// Nothing happens at a prompt or a question without output or a key.
		if still < silence && (w.status == status.Working || silence <= status.Lull) {
			next = min(cmp.Or(next, silence), silence-still)
			break
		}
	}
	if next > 0 {
		w.lookAgainLocked(next)
	}
}

func (w *watch) followQuestionLocked(verdict status.Verdict, quiet time.Duration) {
	if verdict.Status != status.Waiting {
		// What is typed in answer, or a background job's line, does not make the question new.
		if quiet >= status.Settle || verdict.Prompt || verdict.Ruled || !w.answered.IsZero() {
			w.Asking, w.answered, w.audience.owed = "", time.Time{}, nil
			w.unmarkLocked(Waiting)
		}
		return
	}
	askedAgain := !w.answered.IsZero() && time.Since(w.answered) > max(quiet, status.Lull)
	if asking := "?" + verdict.Asking; asking != w.Asking || askedAgain {
		w.Asking, w.answered = asking, time.Time{}
		w.markLocked(Waiting, verdict.Question)
	} else if owed := w.audience.owed; owed != nil && !w.audience.isLooking() {
		w.markLocked(Waiting, owed.Message)
	}
}

func (w *watch) followTurnLocked(verdict status.Verdict, seen *sessions.Sighting) {
	switch {
	case verdict.Status == status.Working && verdict.Ruled:
		w.InTurn = true
	case verdict.Status == status.Idle && w.InTurn:
		if w.InTurn = false; !verdict.Prompt {
			w.markLocked(Finished, cmp.Or(w.Said.Message, seen.Title, seen.Program()))
		}
	}
}

func (w *watch) exitLocked(closing bool) {
	info := w.session.Info()
	w.status, w.record, w.audience.owed = status.Exited, record{Mark: w.Mark}, nil
	w.unmarkLocked(Waiting)
	if !closing && info.ExitCode != nil && w.session.LearntOfExit().After(w.board.config.Started) {
		w.markLocked(Exited, outcome(info.Command, info.ExitCode))
	}
}

// publishLocked shows and saves what has been concluded.
func (w *watch) publishLocked() {
	if !w.ended {
		w.session.SetStanding(cmp.Or(w.status, w.lastStatus()), w.Mark)
		if !w.session.Spec().NoArchive { // A record quotes the screen.
			w.board.memory.put(w.session.ID(), w.record)
		}
	}
	if w.fresh != nil {
		w.board.listeners.tell(w.session.ID())
	}
	if mark := w.fresh; mark != nil && mark == w.Mark && !w.ended && w.board.config.Marked != nil {
		w.board.config.Marked(w.session.Info(), func() bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.Mark == mark
		})
	}
	w.fresh = nil
}
