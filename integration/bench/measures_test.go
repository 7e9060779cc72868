//go:build bench

package bench

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// settle lets a server finish what starting or attaching began, before it is measured.
const settle = 300 * time.Millisecond

// calm is how long a server is left alone before it counts as idle.
const calm = 6 * time.Second

// onCue is a script that runs body when it is sent a line, and then says THE-END.
func onCue(body string) string {
	return "stty -echo; echo READY; read x; " + body + "; echo THE-END; read x"
}

func againstTmux(door string, others ...kind) []kind {
	return append([]kind{{door, "panemux"}, {door, "tmux"}}, others...)
}

func againstTheDoorAlone(door string) []kind { return []kind{{door, "panemux"}, {door, ""}} }

// andEarlier adds the other build, if there is one. It is for what the first release could do.
func andEarlier(kinds []kind) []kind {
	if door := kinds[0].door; *earlier != "" && door != "hub" {
		return append(kinds, kind{door, earlierBuild})
	}
	return kinds
}

func ready(s *stack, name string, port int, flags ...string) *viewer {
	v := s.attach(name, port, flags...)
	v.await("READY")
	return v
}

// floodRate measures, in MB/s, how fast the log is printed so many times to a viewer that attaches with flags.
func floodRate(times int, flags ...string) func(*testing.T, *stack) float64 {
	return func(t *testing.T, s *stack) float64 {
		s.create("flood", onCue("cat"+strings.Repeat(" "+logFile, times)))
		v := ready(s, "flood", s.port, flags...)
		time.Sleep(settle)
		start := time.Now()
		v.send("\r")
		v.await("THE-END")
		if len(flags) > 0 && v.received < times*logSize {
			t.Errorf("an exact viewer got only %d bytes", v.received)
		}
		return float64(times) * logSize / 1e6 / time.Since(start).Seconds()
	}
}

func TestFlood(t *testing.T) {
	for _, door := range doorsAndHub {
		compareOften(t, "32 MiB coloured log, to a live viewer", "MB/s", andEarlier(againstTmux(door, barePTY)), floodRate(1))
	}
	compare(t, "The same, across two hubs", "MB/s", []kind{{"hub", acrossHubs}, {"hub", "tmux"}}, floodRate(1))
	compareOften(t, "The same, against no archive", "MB/s", againstNoArchive("ssh"), floodRate(1))
	for _, door := range doors {
		compareOften(t, "The same, every byte delivered", "MB/s", andEarlier(againstTheDoorAlone(door)), floodRate(1, "--exact"))
	}
}

// echoKeys is how many keys an echo is measured with.
const echoKeys = 300

// echoing is a viewer of a program that prints each key.
func echoing(s *stack) *viewer {
	s.create("echo", "stty raw -echo; echo READY; exec cat")
	v := ready(s, "echo", s.port)
	time.Sleep(settle)
	return v
}

// roundTrips are those of so many keys, in milliseconds.
func roundTrips(v *viewer, keys int) (times []float64) {
	for range keys {
		time.Sleep(5 * time.Millisecond)
		start := time.Now()
		v.send("&")
		v.await("&")
		times = append(times, millisecondsSince(start))
	}
	return times
}

func echoTimes(s *stack) []float64 { return roundTrips(echoing(s), echoKeys) }

func TestEcho(t *testing.T) {
	const keysInATurn = 20
	echo := func(s *stack) func() []float64 {
		v := echoing(s)
		return func() []float64 { return roundTrips(v, keysInATurn) }
	}
	for _, door := range doorsAndHub {
		compareInTurns(t, "Keystroke echo, median", "ms", andEarlier(againstTmux(door, barePTY)), echoKeys/keysInATurn, echo)
	}
	compareInTurns(t, "The same, across two hubs", "ms", []kind{{"hub", acrossHubs}, {"hub", "panemux"}}, echoKeys/keysInATurn, echo)
}

func TestEchoBesideAFlood(t *testing.T) {
	for _, door := range doors {
		compare(t, "Echo beside a flooding session, 99th percentile", "ms", andEarlier(againstTmux(door)), func(_ *testing.T, s *stack) float64 {
			s.create("flood", "while cat "+logFile+"; do :; done")
			return percentile(echoTimes(s), 99)
		})
	}
}

func TestInterrupt(t *testing.T) {
	for _, door := range doorsAndHub {
		compare(t, "Ctrl-C in a flood, at 8 Mbit/s and 40 ms", "ms", andEarlier(againstTmux(door, kind{door, ""})), func(t *testing.T, s *stack) float64 {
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
		compare(t, "Server CPU, 25 viewers of 2,000 lines 1 ms apart", "ms", andEarlier(againstTmux(door)), func(_ *testing.T, s *stack) float64 {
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

func TestLogin(t *testing.T) {
	compare(t, "`ssh host true`", "ms", andEarlier(againstTheDoorAlone("ssh")), func(t *testing.T, s *stack) float64 {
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
			compare(t, "scp of 1 GiB, "+c[0], "MB/s", andEarlier(againstTheDoorAlone(door)), func(t *testing.T, s *stack) float64 {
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
