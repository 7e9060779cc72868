package sessions

import (
	"context"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/vt"
)

// maxRerun is the most that a terminal which reconnects is given of what it missed. After more, it is painted instead.
const maxRerun = 8 << 20

// A rerun is output that a resuming viewer is given in full, though it is more than a burst behind.
type rerun struct {
	to    mark // zero if there is none
	epoch int  // the session's, at that mark
}

// planRerunLocked reports whether a viewer that has shown the raw output up to since is to get the rest that way.
// One that gives no position has asked for all of that, and one without a terminal has no screen to be garbled.
func (v *Viewer) planRerunLocked(since int64, at *Position) bool {
	s := v.session
	missed := s.journal.End() - since
	switch {
	case v.options.Exact || missed <= burstLimit && since >= s.journal.Start() || !s.archive.Holds() || at != nil && at.epoch == 0:
		return false
	case v.wish == Size{}:
	case v.size != s.facts.Size || since < s.facts.EpochStart:
		return false
	case at != nil && (at.size != v.size || at.epoch != s.facts.Epoch || missed > maxRerun || v.options.FollowSize):
		return false // A terminal that follows the size is the page's, which reads the archive for itself.
	}
	v.rerun = rerun{to: s.settled, epoch: s.facts.Epoch}
	return true
}

func (v *Viewer) stepRerunLocked() step {
	if to := v.rerun.to; v.reader.offset < to.offset {
		return step{isRaw: true, past: archive.Range{From: v.reader.offset, To: to.offset}}
	}
	v.painter.Followed(v.rerun.to.position)
	v.epoch, v.caughtUp, v.rerun = v.rerun.epoch, v.reader.offset, rerun{}
	return v.stepLiveLocked()
}

// recall fills in a step whose output is not in the journal.
func (v *Viewer) recall(ctx context.Context, next *step) error {
	data, gap, err := v.recollection.advance(ctx, v.session, &v.reader, next.past)
	v.raw, next.Gap, next.Offset = append(v.raw[:0], data...), gap, max(gap.To, next.past.From)+int64(len(data))
	if gap != (Gap{}) {
		v.filter = vt.QueryFilter{}
		v.session.mu.Lock()
		defer v.session.mu.Unlock()
		v.stale = true
	}
	return err
}
