package harness

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
)

var keeperLine = regexp.MustCompile(`msg="keeper connected" pid=(\d+)`)

// KeeperPID is the process id of the keeper that the server last connected to.
func (s *Server) KeeperPID() int {
	s.t.Helper()
	matches := keeperLine.FindAllStringSubmatch(s.Log(), -1)
	if len(matches) == 0 {
		s.t.Fatal("the log names no keeper")
	}
	pid, _ := strconv.Atoi(matches[len(matches)-1][1])
	return pid
}

// Alive reports whether pid is a process that has not exited.
func Alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// Usage is what the server and its keeper hold.
type Usage struct {
	Goroutines, Descriptors, KeeperDescriptors, Children int
}

// Usage measures the server as it is now.
func (s *Server) Usage() Usage {
	s.t.Helper()
	count := func(pid int) int {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		Check(s.t, err)
		return len(entries)
	}
	keeper := s.KeeperPID()
	return Usage{
		Descriptors: count(s.PID()), KeeperDescriptors: count(keeper),
		Children: children(keeper) + children(s.PID()), Goroutines: int(s.Metric("go_goroutines")),
	}
}

// children counts zombies too.
func children(pid int) (n int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		if strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			n++
		}
	}
	return n
}

// Metric reads one line of /metrics.
func (s *Server) Metric(name string) float64 {
	s.t.Helper()
	request, err := http.NewRequest(http.MethodGet, s.URL+"metrics?token="+Token, nil)
	Check(s.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	Check(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Check(s.t, err)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.*)$`).FindSubmatch(body)
	if match == nil {
		s.t.Fatalf("no metric %s in:\n%s", name, body)
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	Check(s.t, err)
	return value
}
