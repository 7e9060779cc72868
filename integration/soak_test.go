//go:build slow

package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

var (
	soakTime     = flag.Duration("soak", 10*time.Minute, "how long TestSoak lasts")
	soakSessions = flag.Int("soak-sessions", 1000, "how many sessions TestSoak holds: 40 or more")
)

const (
	soakHost      = "box"
	soakLineWidth = 60

	// The first burst fills history and the journal, so that growth after it is a leak.
	soakPrinter = `n=30000; seq -f %060.0f $n; while sleep 0.5; do seq -f %060.0f $((n+1)) $((n+100)); n=$((n+100)); done`
	soakIdler   = `printf '%s$ ' "$0"; exec cat`
)

// TestSoak holds sessions on a hub and its host, under viewers that join, stall and vanish. Meanwhile it
// answers questions and reads the archive.
func TestSoak(t *testing.T) {
	s := startSoak(t)
	layouts := s.layouts(t)
	gauges := []*gauge{newGauge("hub", s.hub), newGauge("host", s.host)}

	ctx, cancel := context.WithTimeout(t.Context(), *soakTime)
	defer cancel()
	var crowd sync.WaitGroup
	for seed := range uint64(*soakSessions / 5) {
		crowd.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); ctx.Err() == nil; {
				s.visit(ctx, t, random)
			}
		})
	}
	for _, id := range s.askers {
		crowd.Go(func() { t.Run("marks", func(t *testing.T) { s.askAndAnswer(ctx, t, id) }) })
	}
	crowd.Go(func() { t.Run("tails", func(t *testing.T) { s.readTails(ctx, t) }) })
	for range every(ctx, *soakTime/10) {
		for _, g := range gauges {
			g.sample(t)
		}
	}
	crowd.Wait()

	t.Logf("%d visits: %d were shown a layout, and %d a lone session of the host", s.visits.Load(), s.layoutsSeen.Load(), s.hostSeen.Load())
	if s.layoutsSeen.Load() == 0 || s.hostSeen.Load() == 0 {
		t.Error("the soak was too short to view both")
	}
	for _, g := range gauges {
		g.wantNoLeak(t)
	}
	if after := s.layouts(t); !slices.Equal(after, layouts) {
		t.Errorf("the layouts were %q and are %q", layouts, after)
	}
	s.wantUndisturbed(t)
	s.wantWholeArchives(t)
	for _, g := range slices.Backward(gauges) {
		stopping := time.Now()
		g.server.Signal(syscall.SIGTERM)
		t.Logf("the %s stopped in %v", g.name, time.Since(stopping))
	}
}

// A soak has half of each kind of session on the host. Every client comes by the hub.
type soak struct {
	hub, host *harness.Server
	admin     *mux.Client

	printers []subject // each in a layout with two idlers, one on each machine
	idlers   []subject // those in no layout
	askers   []string  // shells that nobody views, since a look would clear their marks

	visits, layoutsSeen, hostSeen atomic.Int64
}

// A subject is a session to view.
type subject struct {
	id         string
	text       string   // is always on its screen
	neighbours []string // the texts of the other panes in its layout
}

func startSoak(t *testing.T) *soak {
	if *soakSessions < 40 {
		t.Fatal("-soak-sessions must be 40 or more")
	}
	s := &soak{hub: harness.Start(t)}
	s.host, s.admin = s.hub.Join(soakHost, "--http=127.0.0.1:0"), s.hub.Dial() // The door is for its metrics.
	start := func(turn int, argv ...string) string {
		return harness.Verb(t, s.admin, slices.Concat([]string{"new", "-d"}, [][]string{nil, {"--on", soakHost}}[turn%2], []string{"--"}, argv)...)
	}
	s.askers = []string{start(0), start(1)}
	for i := range *soakSessions - *soakSessions/20 - len(s.askers) {
		name := fmt.Sprintf("idler%04d", i)
		s.idlers = append(s.idlers, subject{id: start(i, "sh", "-c", soakIdler, name), text: name})
	}
	for i := range *soakSessions / 20 {
		id, right, below := start(i, "sh", "-c", soakPrinter), s.idlers[0], s.idlers[1]
		harness.Verb(t, s.admin, "layout", right.id, "--beside", id)
		harness.Verb(t, s.admin, "layout", below.id, "--below", right.id)
		s.printers, s.idlers = append(s.printers, subject{id, "00000000", []string{right.text, below.text}}), s.idlers[2:]
	}
	return s
}

func (s *soak) layouts(t *testing.T) (trees []string) {
	for _, printer := range s.printers {
		trees = append(trees, harness.Verb(t, s.admin, "layout", printer.id, "--json"))
	}
	return trees
}

// every counts from 0, at once and then at each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration) func(func(int) bool) {
	return func(yield func(int) bool) {
		for n, ticks := 0, time.Tick(interval); ctx.Err() == nil && yield(n); n++ {
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	}
}

// visit views a session for up to 20 s, perhaps without reading, and drops the connection with no goodbye.
func (s *soak) visit(ctx context.Context, t *testing.T, random *rand.Rand) {
	defer s.visits.Add(1)
	ctx, cancel := context.WithTimeout(ctx, time.Second+time.Duration(random.IntN(19_000))*time.Millisecond)
	defer cancel()
	kind := [][]subject{s.printers, s.idlers}[random.IntN(2)]
	target, stalls := kind[random.IntN(len(kind))], random.IntN(3) == 0
	if random.IntN(10) == 0 {
		s.visitBySSH(ctx, t, target.id, stalls)
		return
	}
	request := mux.Request{Args: []string{"attach", target.id}, Cols: 80 + 20*random.IntN(3), Rows: 40, Layouts: random.IntN(2) == 0}
	if err := s.visitByWeb(ctx, request, target, stalls); err != nil {
		t.Errorf("a viewer of %s, %+v: %v", target.id, request, err)
	}
}

func (s *soak) visitBySSH(ctx context.Context, t *testing.T, id string, stalls bool) {
	ssh := s.hub.SSH("-tt", "attach", id)
	if err := ssh.Start(); err != nil {
		t.Error(err)
		return
	}
	if stalls {
		time.AfterFunc(time.Second, func() { _ = ssh.Process.Signal(syscall.SIGSTOP) })
	}
	context.AfterFunc(ctx, func() { _ = ssh.Process.Kill() })
	if err := ssh.Wait(); ctx.Err() == nil {
		t.Errorf("an SSH viewer of %s was dropped: %v", id, err)
	}
}

// visitByWeb stays past the end of ctx if it reads, until it has been shown every pane.
func (s *soak) visitByWeb(ctx context.Context, request mux.Request, target subject, stalls bool) error {
	client, err := mux.Dial(context.WithoutCancel(ctx), s.hub.URL, harness.Token)
	if err != nil {
		return err
	}
	defer client.Close()
	stream, err := client.Open(request)
	if err != nil {
		return err
	}
	if stalls {
		<-ctx.Done()
		return nil
	}

	unseen, seen := []string{target.text}, new(atomic.Int64)
	if request.Layouts && target.neighbours != nil {
		unseen, seen = append(unseen, target.neighbours...), &s.layoutsSeen
	} else if strings.HasPrefix(target.id, soakHost+"/") {
		seen = &s.hostSeen
	}
	impatience := time.AfterFunc(harness.Patience, func() { client.Close() })
	defer impatience.Stop()
	for shown := []byte(nil); len(unseen) > 0; {
		data, err := receiveData(stream)
		if err != nil {
			return fmt.Errorf("it was not shown %q: %w", unseen, err)
		}
		shown = append(shown[max(0, len(shown)-soakLineWidth):], data...) // A text may span two frames.
		unseen = slices.DeleteFunc(unseen, func(text string) bool { return bytes.Contains(shown, []byte(text)) })
	}
	impatience.Stop()
	seen.Add(1)

	context.AfterFunc(ctx, func() { client.Close() })
	for err == nil {
		_, err = receiveData(stream)
	}
	if ctx.Err() == nil {
		return fmt.Errorf("it was dropped: %w", err)
	}
	return nil
}

// receiveData returns the next output, and acknowledges what came before it.
func receiveData(stream *mux.Stream) ([]byte, error) {
	for {
		frame, err := stream.Receive()
		if err == nil && frame.Type == mux.FrameMark {
			err = stream.Send(frame)
		}
		if err != nil || frame.Type == mux.FrameData {
			return frame.Payload, err
		}
	}
}

func (s *soak) list(t *testing.T, flags ...string) (infos []sessions.Info) {
	harness.Check(t, json.Unmarshal([]byte(harness.Verb(t, s.admin, append([]string{"list", "--json"}, flags...)...)), &infos))
	return infos
}

// askAndAnswer has a shell ask one question after another. Each must reach the hub as a mark, and go once answered.
func (s *soak) askAndAnswer(ctx context.Context, t *testing.T, id string) {
	awaitQuestion := func(status, want string) {
		harness.Verb(t, s.admin, "await", id, "--status", status, "--timeout", harness.Patience.String())
		harness.Eventually(t, func() error {
			var asked string
			for _, info := range s.list(t, "--attention") {
				if info.ID == id && info.Attention.Reason == "waiting" {
					asked = info.Attention.Message
				}
			}
			if asked != want {
				return fmt.Errorf("the mark of %s asks %q, not %q", id, asked, want)
			}
			return nil
		})
	}
	answered := 0
	for n := range every(ctx, 2*time.Second) {
		question := fmt.Sprintf("Go on to step %d? [y/N]", n)
		harness.Verb(t, s.admin, "send", id, "--enter", "read -p '"+question+" '")
		awaitQuestion("waiting", question)
		harness.Verb(t, s.admin, "send", id, "--enter", "y")
		awaitQuestion("idle", "")
		answered++
	}
	t.Logf("%d marks of %s were set and cleared", answered, id)
}

// readTails reads the ends of archives while they are being written and sealed.
func (s *soak) readTails(ctx context.Context, t *testing.T) {
	for n := range every(ctx, time.Second) {
		s.numberedLines(t, s.printers[n%len(s.printers)].id, "--tail=2000")
	}
}

// numberedLines returns the numbers of the first and last whole lines that logs gives of a printer, and wants each between them once.
func (s *soak) numberedLines(t *testing.T, id string, flags ...string) (first, last int64) {
	lines := strings.Split(harness.Verb(t, s.admin, append([]string{"logs", id, "--text"}, flags...)...), "\n")
	lines = lines[:len(lines)-1] // The last may be half written.
	for i, line := range lines {
		if i == 0 {
			_, err := fmt.Sscanf(line, "%d", &first)
			harness.Check(t, err)
		}
		if last = first + int64(i); line != fmt.Sprintf("%0*d", soakLineWidth, last) {
			t.Fatalf("in place of line %d, %s has %q", last, id, line)
		}
	}
	return first, last
}

func (s *soak) wantUndisturbed(t *testing.T) {
	infos := s.list(t)
	if len(infos) != *soakSessions {
		t.Errorf("the hub lists %d sessions", len(infos))
	}
	for _, info := range infos {
		if info.State != sessions.Running || info.Attention != nil && !slices.Contains(s.askers, info.ID) {
			t.Errorf("%s is %s, with the mark %+v", info.ID, info.State, info.Attention)
		}
	}
}

func (s *soak) wantWholeArchives(t *testing.T) {
	printed := map[string]int64{}
	for _, info := range s.list(t) {
		printed[info.ID] = info.Offset / int64(soakLineWidth+len("\r\n"))
	}
	var total int64
	for _, printer := range s.printers {
		first, last := s.numberedLines(t, printer.id)
		if total += last; first != 1 || last+1 < printed[printer.id] {
			t.Errorf("%s has printed %d lines, and its archive has %d to %d", printer.id, printed[printer.id], first, last)
		}
	}
	t.Logf("the archives have all %d lines, in order", total)
	if hits := harness.Verb(t, s.admin, "search", "-F", fmt.Sprintf("%0*d", soakLineWidth, 1)); strings.Count(hits, "\n")+1 != len(s.printers) {
		t.Errorf("a search for the first line of %d sessions found:\n%s", len(s.printers), hits)
	}
}

// A gauge follows what one server holds.
type gauge struct {
	name   string
	server *harness.Server
	before harness.Usage
	memory []float64 // resident MB, at each tenth of the soak
}

func newGauge(name string, server *harness.Server) *gauge {
	return &gauge{name: name, server: server, before: server.Usage()}
}

func (g *gauge) resident() float64 { return g.server.Metric("process_resident_memory_bytes") / 1e6 }

func (g *gauge) sample(t *testing.T) {
	g.memory = append(g.memory, g.resident())
	t.Logf("%-4s %4.0f MB %+v", g.name, g.memory[len(g.memory)-1], g.server.Usage())
}

func (g *gauge) wantNoLeak(t *testing.T) {
	// The first two tenths are for warming up.
	if early, late := slices.Max(g.memory[2:5]), slices.Max(g.memory[len(g.memory)-3:]); late > early*1.15 {
		t.Errorf("the %s's memory grew from %.0f to %.0f MB", g.name, early, late)
	}
	if _, err := os.Stat(filepath.Join(g.server.StateDir, "audit.log.overflow")); err == nil {
		g.before.Descriptors++ // The audit log is half full, and keeps a second file open for refusals.
	}
	var after harness.Usage
	harness.Eventually(t, func() error {
		after = g.server.Usage()
		if after.Goroutines > g.before.Goroutines || after.Descriptors > g.before.Descriptors ||
			after.KeeperDescriptors > g.before.KeeperDescriptors || after.Children != g.before.Children {
			return fmt.Errorf("the %s's usage was %+v and is %+v", g.name, g.before, after)
		}
		return nil
	})
	t.Logf("the %s before the viewers: %+v; after: %+v, %.0f MB", g.name, g.before, after, g.resident())
}
