package pace

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// flood sends all that a pacer allows over a simulated link, on a fake clock. It returns the
// bytes carried, and the longest that any waited behind others once the link was known.
func flood(t *testing.T, rate int64, roundTrip time.Duration, answers bool) (sent int64, queue time.Duration) {
	const chunk, duration = 8 << 10, 10 * time.Second
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		drained := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), duration)
		defer cancel()
		p := New(func(ctx context.Context) error {
			mu.Lock()
			wait := max(0, time.Until(drained)) + roundTrip
			mu.Unlock()
			if !answers {
				wait = 2 * duration
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
			}
			return ctx.Err()
		})
		go p.Run(ctx)
		for ; ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
			if _, err := p.AwaitRoom(ctx); err == nil {
				mu.Lock()
				wait := max(0, time.Until(drained))
				if sent > rate {
					queue = max(queue, wait)
				}
				drained = time.Now().Add(wait + time.Duration(chunk*int64(time.Second)/rate))
				mu.Unlock()
				p.Sent(chunk)
				sent += chunk
			}
		}
	})
	return sent / int64(duration/time.Second), queue
}

func TestPacerFillsALinkWithoutQueueing(t *testing.T) {
	for _, link := range []struct {
		rate      int64
		roundTrip time.Duration
	}{{125_000, 40 * time.Millisecond}, {1_000_000, 40 * time.Millisecond}, {5_000_000, 20 * time.Millisecond}} {
		if rate, queue := flood(t, link.rate, link.roundTrip, true); rate < link.rate/2 || queue > 250*time.Millisecond {
			t.Errorf("on %+v it sent %d B/s behind a queue of %v", link, rate, queue)
		}
	}
}

func TestPacerGivesUpOnAClientThatNeverAnswers(t *testing.T) {
	if rate, _ := flood(t, 1_000_000, time.Millisecond, false); rate < 1_000_000 {
		t.Errorf("it sent %d B/s", rate)
	}
}
