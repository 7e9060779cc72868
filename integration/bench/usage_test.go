//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	serverName = regexp.MustCompile(`^(panemux|sshd|tmux|ttyd)`)
	pssLine    = regexp.MustCompile(`(?m)^Pss: +(\d+) kB`)
	parentLine = regexp.MustCompile(`(?m)^PPid:\t(\d+)`)
)

func readProc(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // It may just have exited.
	return string(data)
}

func numberIn(pattern *regexp.Regexp, text string) (n int) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

// processes are those of the server, its keeper and its per-connection helpers, but not the sessions' programs.
func (s *stack) processes() []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := numberIn(parentLine, readProc(pid, "status"))
			children[parent] = append(children[parent], pid)
		}
	}
	pids := slices.Clone(s.roots)
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return slices.DeleteFunc(pids, func(pid int) bool { return !serverName.MatchString(readProc(pid, "comm")) })
}

// cpu is the time that the server's threads have run, in milliseconds.
func (s *stack) cpu() float64 {
	var total time.Duration
	for _, pid := range s.processes() {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
		for _, thread := range threads {
			ran, _, _ := strings.Cut(readProc(pid, "task/"+filepath.Base(thread)+"/schedstat"), " ")
			nanoseconds, _ := strconv.ParseInt(ran, 10, 64)
			total += time.Duration(nanoseconds)
		}
	}
	return total.Seconds() * 1000
}

// memory is the server's proportional set size, in kB.
func (s *stack) memory() (total float64) {
	for _, pid := range s.processes() {
		total += float64(numberIn(pssLine, readProc(pid, "smaps_rollup")))
	}
	return total
}
