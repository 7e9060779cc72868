//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// fill starts sessions that have each printed 2 MiB, which fills history and the journal.
// The last line is dropped, since it may end inside a sequence.
func fill(t *testing.T, s *stack, count int) {
	for i := range count {
		s.create(fmt.Sprint("full", i), fmt.Sprintf("head -c 2097152 %s | sed '$d'; echo READY; touch full%d; read x", logFile, i))
		harness.Eventually(t, func() error { _, err := os.Stat(filepath.Join(s.Home, fmt.Sprint("full", i))); return err })
	}
}

func addIdle(s *stack, count int) {
	for i := range count {
		s.create(fmt.Sprint("idle", i), idle)
	}
}

// memoryOf is what add costs, once the server has been idle for a while both before and after.
func memoryOf(s *stack, add func()) float64 {
	time.Sleep(calm / 2)
	before := s.memory()
	add()
	time.Sleep(calm)
	return s.memory() - before
}

func TestMemoryWithHistory(t *testing.T) {
	const count = 20
	compareOnce(t, fmt.Sprintf("Memory per session with full history, of %d", count), "kB", andEarlier(againstTmux("")), func(t *testing.T, s *stack) float64 {
		return memoryOf(s, func() { fill(t, s, count) }) / count
	})
}

func TestManySessions(t *testing.T) {
	const firstSave = 16 * time.Second // By then a new session's screen is on disk.
	for _, c := range []struct{ count, rounds int }{{200, *rounds}, {1000, 1}} {
		count := c.count
		table := []row{
			{fmt.Sprintf("Memory per idle session, of %d", count), "kB"},
			{fmt.Sprintf("Idle CPU in 5 s, with %d sessions", count), "ms"},
			{fmt.Sprintf("Echo, 99th percentile, with %d sessions", count), "ms"},
		}
		comparison{andEarlier(againstTmux("ssh")), table, c.rounds}.run(t, func(_ *testing.T, s *stack) []float64 {
			memory := memoryOf(s, func() { addIdle(s, count) }) / float64(count)
			if s.isOurs() {
				time.Sleep(firstSave - calm)
			}
			before := s.cpu()
			time.Sleep(5 * time.Second)
			cpu := s.cpu() - before
			return []float64{memory, cpu, percentile(echoTimes(s), 99)}
		})
	}
}

func TestAttach(t *testing.T) {
	const count, tries = 100, 9
	for _, door := range doors {
		compareOnce(t, fmt.Sprintf("Attach with full history, with %d sessions", count), "ms", andEarlier(againstTmux(door)), func(t *testing.T, s *stack) float64 {
			addIdle(s, count-tries)
			fill(t, s, tries)
			time.Sleep(calm)
			times := make([]float64, tries)
			for i := range times {
				start := time.Now()
				ready(s, fmt.Sprint("full", i), s.port)
				times[i] = millisecondsSince(start)
				time.Sleep(settle)
			}
			return percentile(times, 50)
		})
	}
}
