//go:build bench

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// unarchived is the keeper of a kind that is panemux with its archive off.
const unarchived = "panemux, no archive"

func againstNoArchive(door string) []kind { return []kind{{door, "panemux"}, {door, unarchived}} }

func TestArchiveCost(t *testing.T) {
	const times = 8
	compare(t, fmt.Sprintf("%d MiB coloured log, to a live viewer", times*logSize>>20), "MB/s", againstNoArchive("ssh"), floodRate(times))

	const count = 200
	usage := []row{{fmt.Sprintf("Memory per idle session, of %d", count), "kB"}, {"Descriptors per idle session", ""}}
	comparison{againstNoArchive(""), usage, 1}.run(t, func(_ *testing.T, s *stack) []float64 {
		descriptors := func() float64 {
			open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.PID()))
			return float64(len(open))
		}
		before := descriptors()
		memory := memoryOf(s, func() { addIdle(s, count) })
		return []float64{memory / count, (descriptors() - before) / count}
	})
}

// archived runs a script, and returns the bytes that it wrote and those that they take once sealed.
func archived(t *testing.T, s *stack, name, script string) (written, stored float64) {
	id := s.New("--name", name, "--", "sh", "-c", script)
	harness.Check(t, s.Command("await", id, "--exit", "--timeout=0").Run())
	for raw := true; raw; time.Sleep(settle) {
		raw, stored = false, 0
		_ = filepath.Walk(filepath.Join(s.StateDir, "archive", id), func(path string, info fs.FileInfo, err error) error {
			if raw = raw || err != nil || strings.HasSuffix(path, ".raw"); err == nil {
				stored += float64(info.Sys().(*syscall.Stat_t).Blocks * 512)
			}
			return nil
		})
	}
	return float64(s.Info(id).Offset), stored
}

func TestArchiveSize(t *testing.T) {
	s := kind{"", "panemux"}.start(t)
	root, err := filepath.Abs("../..")
	harness.Check(t, err)
	environment := strings.ReplaceAll(harness.Output(t, exec.Command("go", "env", "-changed")), "\n", " ")
	modules := strings.TrimSpace(harness.Output(t, exec.Command("go", "env", "GOMODCACHE")))
	for _, c := range [][2]string{
		{"`go build -a -x` of panemux", fmt.Sprintf("cd %s && %s GOMODCACHE=%s GOFLAGS=-modcacherw go build -a -x -o /dev/null ./cmd/panemux", root, environment, modules)},
		{"the coloured log", "cat " + logFile},
	} {
		written, stored := archived(t, s, "", c[1])
		fmt.Printf("| On disk once sealed: %s | | %s MB | its output: %s MB | %.2fx | |\n", c[0], figure(stored/1e6), figure(written/1e6), stored/written)
	}
}

var peakLine = regexp.MustCompile(`(?m)^VmHWM:\s+(\d+) kB`)

func timed(t *testing.T, cmd *exec.Cmd) float64 {
	start := time.Now()
	if output, err := cmd.Output(); err != nil || !strings.Contains(string(output), "needle") {
		t.Fatalf("%v: %q, %v", cmd, output, err)
	}
	return millisecondsSince(start)
}

func TestArchiveSearch(t *testing.T) {
	harness.Need(t, "zstd")
	s := kind{"ssh", "panemux"}.start(t)
	s.Signal(syscall.SIGTERM)
	s.Start("--archive-size=8192", "--archive-session-size=8192")
	for _, c := range []struct {
		name  string
		times int // of the log, whose text is three quarters of it
	}{{"0.1 GB", 4}, {"1 GB", 41}, {"10 GB", 410}} {
		if c.times > 100 && !*huge {
			continue
		}
		archived(t, s, c.name, fmt.Sprintf("echo a rare needle; for i in $(seq %d); do cat %s; done; echo the last needle", c.times, logFile))
		text := filepath.Join(s.Home, "text.zst")
		export := s.Command("logs", c.name, "--text")
		export.Path, export.Args = "/bin/sh", append([]string{"sh", "-c", `"$@" | zstd -qfo "$0"`, text}, export.Args...)
		harness.Check(t, export.Run())

		var ours, theirs, tails, peaks []float64
		for range *rounds {
			s.Signal(syscall.SIGTERM)
			s.Start()
			ours = append(ours, timed(t, s.Command("search", "needle", c.name)))
			peaks = append(peaks, float64(numberIn(peakLine, readProc(s.PID(), "status")))/1000)
			theirs = append(theirs, timed(t, exec.Command("sh", "-c", `zstd -dc "$0" | grep needle`, text)))
			tails = append(tails, timed(t, s.Command("logs", c.name, "--text", "--tail=10")))
		}
		fmt.Printf("| `search` for a rare word in %s of text | | %s ms | `zstd -dc \\| grep`: %s ms | %.2fx | server's peak: %s MB; `logs --tail`: %s ms |\n", c.name,
			figure(percentile(ours, 50)), figure(percentile(theirs, 50)), percentile(ours, 50)/percentile(theirs, 50), figure(percentile(peaks, 50)), figure(percentile(tails, 50)))
		s.Do("close", "--forget", c.name)
	}
}

func TestEchoBesideASearch(t *testing.T) {
	compare(t, "Echo beside two searches, 99th percentile", "ms", againstNoArchive("ssh"), func(t *testing.T, s *stack) float64 {
		var searches sync.WaitGroup
		defer searches.Wait()
		done := make(chan struct{})
		defer close(done)
		if s.keeper != unarchived {
			archived(t, s, "log", "cat"+strings.Repeat(" "+logFile, 4))
			for _, pattern := range []string{"needle", `\d{12}`} {
				searches.Go(func() {
					for !isClosed(done) {
						_ = s.Command("search", pattern).Run() // It finds nothing.
					}
				})
			}
		}
		return percentile(echoTimes(s), 99)
	})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
