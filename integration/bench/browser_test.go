//go:build bench

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// redPrompt puts a red cell in the first corner, and leaves the pen red, so that each key's echo is the next red cell.
// The browser looks for those in the pixels that the page has drawn.
const redPrompt = `printf '\033[H\033[K\033[48;5;196m$'`

// A browser is Chromium, driven by wsbridge/web/tools/bench.js.
type browser struct {
	orders  io.Writer
	reports *bufio.Scanner
}

func startBrowser(t *testing.T) *browser {
	cmd := exec.Command(harness.Need(t, "node"), filepath.FromSlash("../../wsbridge/web/tools/bench.js"))
	cmd.Stderr = os.Stderr
	orders, err := cmd.StdinPipe()
	harness.Check(t, err)
	reports, err := cmd.StdoutPipe()
	harness.Check(t, err)
	harness.Check(t, cmd.Start())
	t.Cleanup(func() {
		orders.Close()
		harness.Check(t, cmd.Wait())
	})
	return &browser{orders, bufio.NewScanner(reports)}
}

// measure has the script take one of its measures, in milliseconds, on the page of a session. Port is the stack's own or a relay's.
func (b *browser) measure(s *stack, measure, session string, port int) float64 {
	s.create("ruler", redPrompt+"; exec cat") // for finding the window's size, which would disturb the session
	order := map[string]any{
		"measure": measure, "kind": s.keeper, "cols": cols, "rows": rows,
		"address": s.pageOf(session, port), "ruler": s.pageOf("ruler", s.port),
	}
	harness.Check(s.t, json.NewEncoder(b.orders).Encode(order))
	if !b.reports.Scan() {
		s.t.Fatal("the browser's script has ended")
	}
	var report struct {
		Milliseconds float64
		Error        string
	}
	if harness.Check(s.t, json.Unmarshal(b.reports.Bytes(), &report)); report.Error != "" {
		s.t.Fatal(report.Error)
	}
	return report.Milliseconds
}

// pageOf is the link that shows a session. panemux's logs in too; ttyd has no login.
func (s *stack) pageOf(session string, port int) string {
	if s.isOurs() {
		return fmt.Sprintf("http://%s/s/%s#token=%s", loopback(port), session, harness.Token)
	}
	script := s.write("attach-"+session, "exec "+strings.Join(s.tmux, " ")+" attach -t ="+session)
	return fmt.Sprintf("http://%s/?arg=%s", loopback(port), url.QueryEscape(script))
}

func TestBrowserLoad(t *testing.T) {
	b := startBrowser(t)
	for _, cache := range []string{"cold", "cached"} {
		compareOften(t, "In Chromium: address to a usable prompt at 8 Mbit/s and 40 ms, "+cache, "ms", againstTmux("web"), func(t *testing.T, s *stack) float64 {
			s.create("full", fmt.Sprintf("head -c 2097152 %s | sed '$d'; %s; touch full; exec cat", logFile, redPrompt))
			harness.Eventually(t, func() error { _, err := os.Stat(filepath.Join(s.Home, "full")); return err })
			return b.measure(s, cache, "full", slowLink(t, s.port))
		})
	}
}

func TestBrowserKey(t *testing.T) {
	b := startBrowser(t)
	compare(t, "In Chromium: key to paint, median", "ms", againstTmux("web"), func(_ *testing.T, s *stack) float64 {
		s.create("echo", redPrompt+"; exec cat")
		return b.measure(s, "key", "echo", s.port)
	})
	compare(t, "In Chromium: key to paint at 200 ms round trip, median", "ms", againstTmux("web"), func(t *testing.T, s *stack) float64 {
		s.create("echo", redPrompt+"; exec cat")
		return b.measure(s, "distantKey", "echo", linkWithDelay(t, s.port, 100*time.Millisecond))
	})
}

func TestBrowserFlood(t *testing.T) {
	b := startBrowser(t)
	compare(t, "In Chromium: 32 MiB coloured log, until its end is drawn", "ms", againstTmux("web"), func(_ *testing.T, s *stack) float64 {
		s.create("flood", redPrompt+`; printf '\033[m'; read x; cat `+logFile+"; "+redPrompt+"; printf THE-END; read x")
		return b.measure(s, "flood", "flood", s.port)
	})
}
