//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

var multiplexers = againstTmux("ssh", kind{"ssh", "zellij"})

const idle = "printf '$ '; read x"

// showFour attaches to a 2x2 layout. The focus is on the first script, which says READY; the second is diagonally opposite.
func (s *stack) showFour(focused, opposite string) *viewer {
	var scripts []string
	for i, script := range []string{idle, idle, opposite} {
		scripts = append(scripts, s.write(fmt.Sprint("pane", i, ".sh"), script))
	}
	switch s.create("four", focused); s.keeper {
	case "panemux":
		for i, flags := range [][]string{{"--name=right", "--beside=four"}, {"--below=four"}, {"--below=right"}} {
			harness.Verb(s.t, s.admin, append(append([]string{"new", "-d"}, flags...), "--", "sh", scripts[i])...)
		}
	case "tmux":
		for i, flags := range [][]string{{"-h", "-t", "four:.{top-left}"}, {"-t", "four:.{top-left}"}, {"-t", "four:.{top-right}"}} {
			s.runTmux(append(append([]string{"split-window", "-d"}, flags...), "sh", scripts[i])...)
		}
	case "zellij":
		s.prepareZellij(append([]string{filepath.Join(s.Home, "four.sh")}, scripts...))
	}
	v := ready(s, "four", s.port)
	time.Sleep(3 * settle)
	return v
}

// prepareZellij replaces the first script by one that starts zellij on all four, since a viewer is what starts it.
func (s *stack) prepareZellij(scripts []string) {
	harness.Output(s.t, s.command("mv", scripts[0], scripts[0]+".pane"))
	pane := func(script, more string) string {
		return fmt.Sprintf("pane command=\"sh\" %s { args %s; }\n", more, strconv.Quote(script))
	}
	layout := s.write("layout.kdl", fmt.Sprintf("layout {\npane split_direction=\"vertical\" {\npane {\n%s%s}\npane {\n%s%s}\n}\n}\n",
		pane(scripts[0]+".pane", "focus=true"), pane(scripts[2], ""), pane(scripts[1], ""), pane(scripts[3], "")))
	config := s.write("zellij.kdl", "show_startup_tips false\nshow_release_notes false\nsession_serialization false\non_force_close \"quit\"\n")
	zellij := []string{"env", "ZELLIJ_SOCKET_DIR=" + s.Home, harness.Need(s.t, "zellij"), "--config", config}
	s.write("four.sh", "exec "+strings.Join(zellij, " ")+" --new-session-with-layout "+layout+" --session four")
	s.t.Cleanup(func() { harness.Run(s.t, s.command(append(zellij, "kill-session", "four")...)) })
}

func TestLayout(t *testing.T) {
	compare(t, "32 MiB coloured log, in one pane of four", "MB/s", multiplexers, func(_ *testing.T, s *stack) float64 {
		v := s.showFour(onCue("cat "+logFile), idle)
		start := time.Now()
		v.send("\r")
		v.await("THE-END")
		return logSize / 1e6 / time.Since(start).Seconds()
	})
	for _, beside := range []struct{ name, script string }{{"idle ones", idle}, {"a flood", "while cat " + logFile + "; do :; done"}} {
		compare(t, "Echo in a pane beside "+beside.name+", median", "ms", multiplexers, func(_ *testing.T, s *stack) float64 {
			// Each key replaces the last, or a server that draws whole rows would seem to echo at once.
			v := s.showFour(`stty raw -echo; echo READY; exec cat`, beside.script)
			var times []float64
			for i := range 200 {
				v.drain(5 * time.Millisecond)
				key, start := string("&@"[i%2]), time.Now()
				v.send(key + "\r")
				v.await(key)
				times = append(times, millisecondsSince(start))
			}
			return percentile(times, 50)
		})
	}
	compareOnce(t, "Sent by four idle panes in 5 s", "bytes", multiplexers, func(_ *testing.T, s *stack) float64 {
		v := s.showFour("echo READY; read x", idle)
		v.drain(2 * time.Second)
		before := v.received
		v.drain(5 * time.Second)
		return float64(v.received - before)
	})
}
