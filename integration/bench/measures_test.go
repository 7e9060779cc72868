//go:build bench

package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// settle lets a server finish what starting or attaching began, before it is measured.
const settle = 300 * time.Millisecond

// onCue is a script that runs body when it is sent a line, and then says THE-END.
func onCue(body string) string {
	return "stty -echo; echo READY; read x; " + body + "; echo THE-END; read x"
}

func againstTmux(door string, others ...kind) []kind {
	return append([]kind{{door, "panemux"}, {door, "tmux"}}, others...)
}

func againstTheDoorAlone(door string) []kind { return []kind{{door, "panemux"}, {door, ""}} }

func ready(s *stack, name string, port int, flags ...string) *viewer {
	v := s.attach(name, port, flags...)
	v.await("READY")
	return v
}

func TestFlood(t *testing.T) {
	rate := func(flags ...string) func(*testing.T, *stack) float64 {
		return func(t *testing.T, s *stack) float64 {
			s.create("flood", onCue("cat "+logFile))
			v := ready(s, "flood", s.port, flags...)
			time.Sleep(settle)
			start := time.Now()
			v.send("\r")
			v.await("THE-END")
			if len(flags) > 0 && v.received < logSize {
				t.Errorf("an exact viewer got only %d bytes", v.received)
			}
			return logSize / 1e6 / time.Since(start).Seconds()
		}
	}
	for _, door := range doorsAndHub {
		compare(t, "32 MiB coloured log, to a live viewer", "MB/s", againstTmux(door, barePTY), rate())
	}
	compare(t, "The same, across two hubs", "MB/s", []kind{{"hub", acrossHubs}, {"hub", "tmux"}}, rate())
	for _, door := range doors {
		compare(t, "The same, every byte delivered", "MB/s", againstTheDoorAlone(door), rate("--exact"))
	}
}

// echoTimes are the round trips of keys through a program, in milliseconds.
func echoTimes(s *stack) (times []float64) {
	s.create("echo", "stty raw -echo; echo READY; exec cat")
	v := ready(s, "echo", s.port)
	time.Sleep(settle)
	for range 300 {
		time.Sleep(5 * time.Millisecond)
		start := time.Now()
		v.send("&")
		v.await("&")
		times = append(times, millisecondsSince(start))
	}
	return times
}

func TestEcho(t *testing.T) {
	median := func(_ *testing.T, s *stack) float64 { return percentile(echoTimes(s), 50) }
	for _, door := range doorsAndHub {
		compare(t, "Keystroke echo, median", "ms", againstTmux(door, barePTY), median)
	}
	compare(t, "The same, across two hubs", "ms", []kind{{"hub", acrossHubs}, {"hub", "panemux"}}, median)
}

func TestEchoBesideAFlood(t *testing.T) {
	for _, door := range doors {
		compare(t, "Echo beside a flooding session, 99th percentile", "ms", againstTmux(door), func(_ *testing.T, s *stack) float64 {
			s.create("flood", "while cat "+logFile+"; do :; done")
			return percentile(echoTimes(s), 99)
		})
	}
}

func TestInterrupt(t *testing.T) {
	for _, door := range doorsAndHub {
		compare(t, "Ctrl-C in a flood, at 8 Mbit/s and 40 ms", "ms", againstTmux(door, kind{door, ""}), func(t *testing.T, s *stack) float64 {
			s.create("flood", "trap : INT; "+onCue("sh -c 'while cat "+logFile+"; do :; done'; echo cut")) // The word ends a sequence that the interrupt cut short.
			v := ready(s, "flood", slowLink(t, s.port))
			v.send("\r")
			var watching sync.WaitGroup
			watching.Go(func() { v.await("THE-END") })
			time.Sleep(2*time.Second + rand.N(100*time.Millisecond))
			start := time.Now()
			v.send("\x03")
			watching.Wait()
			return millisecondsSince(start)
		})
	}
}

func TestManyViewers(t *testing.T) {
	self, err := os.Executable()
	harness.Check(t, err)
	for _, door := range doors {
		compare(t, "Server CPU, 25 viewers of 2,000 lines 1 ms apart", "ms", againstTmux(door), func(_ *testing.T, s *stack) float64 {
			s.create("lines", onCue(self+" trickle"))
			viewers := make([]*viewer, 25)
			for i := range viewers {
				viewers[i] = ready(s, "lines", s.port)
			}
			var watching sync.WaitGroup
			for _, v := range viewers {
				watching.Go(func() { v.await("THE-END") })
			}
			time.Sleep(settle)
			before := s.cpu()
			viewers[0].send("\r")
			watching.Wait()
			return s.cpu() - before
		})
	}
}

// fill starts sessions that have each printed 2 MiB, which fills history and the journal.
// The last line is dropped, since it may end inside a sequence.
func fill(t *testing.T, s *stack, count int) {
	for i := range count {
		s.create(fmt.Sprint("full", i), fmt.Sprintf("head -c 2097152 %s | sed '$d'; echo READY; touch full%d; read x", logFile, i))
		harness.Eventually(t, func() error { _, err := os.Stat(filepath.Join(s.Home, fmt.Sprint("full", i))); return err })
	}
	time.Sleep(settle)
}

func addIdle(s *stack, count int) {
	for i := range count {
		s.create(fmt.Sprint("idle", i), "printf '$ '; read x")
	}
	time.Sleep(3 * settle)
}

func TestMemory(t *testing.T) {
	perSession := func(count int, add func(*testing.T, *stack, int)) func(*testing.T, *stack) float64 {
		return func(t *testing.T, s *stack) float64 {
			time.Sleep(settle)
			before := s.memory()
			add(t, s, count)
			return (s.memory() - before) / float64(count)
		}
	}
	compare(t, "Memory per session with full history, of 20", "kB", againstTmux(""), perSession(20, fill))
	for _, count := range []int{100, 200, 1000} {
		compare(t, fmt.Sprintf("Memory per idle session, of %d", count), "kB", againstTmux(""),
			perSession(count, func(_ *testing.T, s *stack, n int) { addIdle(s, n) }))
	}
}

func TestGrowth(t *testing.T) {
	for _, count := range []int{100, 1000} {
		beside := fmt.Sprintf(", with %d sessions", count)
		compare(t, "Idle CPU in 5 s"+beside, "ms", againstTmux(""), func(_ *testing.T, s *stack) float64 {
			addIdle(s, count)
			before := s.cpu()
			time.Sleep(5 * time.Second)
			return s.cpu() - before
		})
		compare(t, "Echo, 99th percentile"+beside, "ms", againstTmux("ssh"), func(_ *testing.T, s *stack) float64 {
			addIdle(s, count)
			return percentile(echoTimes(s), 99)
		})
		for _, door := range doors {
			compare(t, "Attach with full history"+beside, "ms", againstTmux(door), func(t *testing.T, s *stack) float64 {
				addIdle(s, count-1)
				fill(t, s, 1)
				start := time.Now()
				ready(s, "full0", s.port)
				return millisecondsSince(start)
			})
		}
	}
}

func TestLogin(t *testing.T) {
	compare(t, "`ssh host true`", "ms", againstTheDoorAlone("ssh"), func(t *testing.T, s *stack) float64 {
		times := make([]float64, 9)
		for i := range times {
			start := time.Now()
			harness.Output(t, s.client("ssh", s.port, "127.0.0.1", "true"))
			times[i] = millisecondsSince(start)
		}
		return percentile(times, 50)
	})
}

func TestCopy(t *testing.T) {
	const size = 1 << 30
	dir, err := os.MkdirTemp("/dev/shm", "panemux-bench-") // In memory, so that the disk is not what is measured.
	harness.Check(t, err)
	defer os.RemoveAll(dir)
	source, target := filepath.Join(dir, "source"), filepath.Join(dir, "target")
	file, err := os.Create(source)
	harness.Check(t, err)
	defer file.Close()
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), size)
	harness.Check(t, err)

	for _, door := range []string{"ssh", "hub"} {
		for _, c := range [][3]string{{"up", source, farName + ":" + target}, {"down", farName + ":" + source, target}} {
			compare(t, "scp of 1 GiB, "+c[0], "MB/s", againstTheDoorAlone(door), func(t *testing.T, s *stack) float64 {
				defer os.Remove(target)
				scp := s.client("scp", s.port, "-o", "HostName=127.0.0.1", c[1], c[2])
				if door == "hub" {
					scp = s.jumpingClient("scp", s.port, c[1], c[2])
				}
				start := time.Now()
				harness.Output(t, scp)
				return size / 1e6 / time.Since(start).Seconds()
			})
		}
	}
}
