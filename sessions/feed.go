package sessions

import (
	"context"
	"io"
	"time"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/vt"
)

const (
	// burstLimit is the most output that a viewer is always given in full, however slow its link.
	burstLimit = 1 << 20

	// A torrent is torrentSize of output within torrentTime. Nobody reads that, and passing
	// it on would take the processor from the program, so it is a flood on any link.
	torrentSize = 2 * burstLimit
	torrentTime = 200 * time.Millisecond

	defaultBudget = 256 << 10

	// A flood is over when a floodPeriod brings less than the viewer's budget over floodShare.
	floodPeriod = 100 * time.Millisecond
	floodShare  = 8

	// syncPatience is how long a paint waits for the end of synchronised output.
	syncPatience = 50 * time.Millisecond

	// idleBuffer is the most buffer that a viewer keeps while it waits.
	idleBuffer = 2 * exactChunkSize
)

// Output is what a viewer is to show next.
type Output struct {
	// Scene is set if it has changed. It takes effect before Data.
	Scene *Scene
	// Gap is output before Data that an exact or resuming viewer has missed.
	Gap Gap
	// Data is valid until the next call of Next.
	Data []byte
	// Unfinished says that Data ends inside an escape sequence, so that nothing else may be written to the terminal yet.
	Unfinished bool
	// Offset and Position are where a viewer that has shown Data resumes from.
	Offset   int64
	Position Position
	// Earlier comes with the first output of a ScreenFirst viewer, if that lacks some history.
	Earlier Bookmark
}

// A Scene is what a viewer is told besides the screen.
type Scene struct {
	Size Size
	// Yours says that the session has its size from this viewer.
	Yours   bool
	Pinned  bool
	Title   string
	Viewers []ViewerInfo
}

// A flood is output faster than a viewer takes it. During one the viewer is painted the
// screen alone, and afterwards as much history as its link allows.
type flood struct {
	periodEnd time.Time // zero outside a flood
	offset    int64     // of the journal when the period began
}

// A lap is where and when a viewer last began to time the output.
type lap struct {
	offset int64
	began  time.Time
}

// A step is what the viewer's state calls for: to be given bytes, or to wait.
type step struct {
	Output
	isRaw bool
	past  archive.Range // raw output that is still to be fetched, without the lock
	wait  time.Duration // with nothing to give; zero waits until woken
}

// Next waits until there is something to show. It returns io.EOF once the program has exited
// and the viewer has had everything.
func (v *Viewer) Next(ctx context.Context) (Output, error) {
	if cap(v.output) > idleBuffer {
		v.raw, v.output = nil, nil
	}
	for {
		next, err := v.step()
		if err == nil && !next.past.IsEmpty() {
			err = v.recall(ctx, &next)
		}
		if err != nil {
			return Output{}, err
		}
		if next.isRaw {
			// The emulator has answered the program's queries, so the viewer must not see them.
			v.output = v.filter.Append(v.output[:0], v.raw)
			next.Data = v.output
			next.Offset -= int64(v.filter.Held())
		}
		next.Unfinished = v.filter.InString()
		if len(next.Data) > 0 || next.Scene != nil || next.Gap != (Gap{}) {
			return next.Output, nil
		}
		if !next.isRaw {
			if err := v.reader.wait(ctx, next.wait); err != nil {
				return Output{}, err
			}
		}
	}
}

func (v *Viewer) step() (next step, err error) {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.guardScreenLocked()
	if v.ended != nil {
		return step{}, v.ended
	}
	if s.failure != nil {
		return step{}, s.failure
	}
	if v.options.FollowSize {
		v.setSizeLocked(s.facts.Size)
	}

	v.reader.wakeAt = s.journal.End() + 1
	switch {
	case !v.greeted:
		next = v.greetLocked()
	case v.options.Exact:
		next = v.stepExactLocked()
	case v.rerun != rerun{}:
		next = v.stepRerunLocked()
	default:
		next = v.stepLiveLocked()
	}
	next.Scene = v.sceneLocked()
	if s.exited() && !next.isRaw && len(next.Data) == 0 && next.Scene == nil {
		return step{}, io.EOF
	}
	next.Offset = v.reader.offset
	next.Position = Position{epoch: v.epoch, size: v.size, screen: v.painter.Position()}
	return next, nil
}

func (v *Viewer) sceneLocked() *Scene {
	s := v.session
	if v.scene == s.scene {
		return nil
	}
	v.scene = s.scene
	return &Scene{
		Size: s.facts.Size, Yours: s.typist == v && !s.facts.Pinned, Pinned: s.facts.Pinned,
		Title: s.facts.Title, Viewers: s.viewerInfosLocked(),
	}
}

func (v *Viewer) stepExactLocked() step {
	s, r := v.session, &v.reader
	if wait, gather := v.gatherLocked(s.journal.End(), exactChunkSize); gather {
		return step{wait: wait}
	}
	next := step{isRaw: true}
	if s.lappedLocked(r.offset) {
		next.past = archive.Range{From: r.offset, To: s.journal.End()}
		return next
	}
	if v.raw, next.Gap = s.takeLocked(r, v.raw[:0]); next.Gap != (Gap{}) {
		v.filter = vt.QueryFilter{}
	}
	// Close enough: an exact viewer is never painted again, and only its modes matter, when it leaves.
	v.painter.Followed(s.markAfterLocked(r.offset - 1).position)
	return next
}

func (v *Viewer) stepLiveLocked() step {
	s := v.session
	if v.flood.periodEnd.IsZero() && (v.overrunLocked() || v.torrentLocked()) {
		v.flood = flood{periodEnd: time.Now().Add(floodPeriod), offset: s.journal.End()}
		v.epoch = 0
	}
	switch {
	case !v.flood.periodEnd.IsZero():
		return v.stepFloodLocked()
	case v.epoch == s.facts.Epoch && !v.stale && v.reader.offset >= s.journal.Start():
		return v.stepRawLocked()
	default:
		return v.stepPaintedLocked(vt.AllHistory)
	}
}

// overrunLocked reports whether the viewer is too far behind to be given everything: by more
// than a burst, or by a noticeable wait after more than a burst has come without a break.
func (v *Viewer) overrunLocked() bool {
	s := v.session
	end := s.journal.End()
	behind := end - v.reader.offset
	return behind > burstLimit || end-v.caughtUp > burstLimit && behind > int64(v.budget)
}

func (v *Viewer) torrentLocked() bool {
	now, end := time.Now(), v.session.journal.End()
	if now.Sub(v.lap.began) > torrentTime {
		v.lap = lap{offset: end, began: now}
	}
	return end-v.lap.offset > torrentSize
}

func (v *Viewer) stepRawLocked() step {
	s, r := v.session, &v.reader
	if wait, gather := v.gatherLocked(s.settled.offset, chunkSize); gather {
		return step{wait: wait}
	}
	to := s.markAfterLocked(r.offset)
	v.raw = s.journal.AppendRange(v.raw[:0], r.offset, to.offset)
	r.offset = to.offset
	v.painter.Followed(to.position)
	v.heard = max(v.heard, to.position.Signals())
	return step{isRaw: true}
}

// gatherLocked decides whether the raw output up to end is too little to send yet.
func (v *Viewer) gatherLocked(end, enough int64) (wait time.Duration, gather bool) {
	r := &v.reader
	if end-r.offset >= enough {
		return 0, false
	}
	v.caughtUp = r.offset
	if end <= r.offset {
		return 0, true
	}
	if wait = v.session.frameDelayLocked(r, frameInterval); wait > 0 {
		r.wakeAt = r.offset + enough
	}
	return wait, wait > 0
}

func (v *Viewer) stepFloodLocked() step {
	s := v.session
	now, end := time.Now(), s.journal.End()
	if s.exited() || !now.Before(v.flood.periodEnd) {
		if s.exited() || end-v.flood.offset <= int64(v.budget/floodShare) {
			v.flood, v.lap = flood{}, lap{}
			return v.paintLocked(v.budget)
		}
		v.flood = flood{periodEnd: now.Add(floodPeriod), offset: end}
	}
	next := v.stepPaintedLocked(0)
	if next.wait == 0 {
		next.wait = v.flood.periodEnd.Sub(now)
	}
	return next
}

func (v *Viewer) stepPaintedLocked(historyBudget int) step {
	s, r := v.session, &v.reader
	if v.painted == s.journal.End() && v.drawn == s.facts.Epoch && !v.stale && !v.painter.Partway() {
		return step{}
	}
	if wait := v.syncDelayLocked(); wait > 0 {
		return step{wait: wait}
	}
	if wait := s.frameDelayLocked(r, frameInterval); wait > 0 {
		r.wakeAt = never
		return step{wait: wait}
	}
	return v.paintLocked(historyBudget)
}

// syncDelayLocked returns how much longer to wait for a program to finish drawing a frame.
func (v *Viewer) syncDelayLocked() time.Duration {
	if !v.session.screen.Modes().Synchronized || v.session.exited() {
		return 0
	}
	if v.syncEnd.IsZero() {
		v.syncEnd = time.Now().Add(syncPatience)
	}
	return time.Until(v.syncEnd)
}

// paintLocked brings the viewer to the present screen, and hands it over to raw output if it can.
// A long history takes several paints, between which the program and the other viewers go on.
func (v *Viewer) paintLocked(historyBudget int) step {
	s := v.session
	_, replayable := s.screen.Pending()
	if v.options.Exact {
		v.painter.AtOnce() // It would miss what came between two paints.
	}
	handOver := v.size == s.facts.Size && replayable && historyBudget > 0
	if handOver {
		v.output = v.painter.Handover(v.output[:0], s.screen, historyBudget)
	} else {
		v.output = v.painter.Paint(v.output[:0], s.screen, historyBudget)
	}
	v.output, v.heard = s.screen.AppendSignals(v.output, v.heard)
	v.filter, v.epoch, v.reader.offset = vt.QueryFilter{}, 0, s.journal.End()
	if handOver && !v.painter.Partway() {
		v.epoch, v.reader.offset = s.facts.Epoch, s.settled.offset
	}
	v.greeted, v.stale, v.syncEnd = true, false, time.Time{}
	v.caughtUp, v.painted, v.drawn = v.reader.offset, s.journal.End(), s.facts.Epoch
	return step{Output: Output{Data: v.output}}
}
