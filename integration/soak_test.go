//go:build slow

package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
	"github.com/panemux/panemux/sessions"
)

var soakTime = flag.Duration("soak", 10*time.Minute, "how long TestSoak lasts")

// TestSoak holds 1,000 sessions, of which 50 print, under 200 viewers that join, stall and vanish.
func TestSoak(t *testing.T) {
	const total, printing, viewers = 1000, 50, 200
	server := harness.Start(t)
	admin := server.Dial()
	ids := make([]string, total)
	for i := range ids {
		script := "printf '$ '; exec cat"
		if i < printing {
			// The first burst fills history and the journal, so that growth after it is a leak.
			script = "line=$(printf %060d 0); yes $line | head -n 30000; while sleep 0.5; do yes $line | head -n 100; done"
		}
		ids[i] = harness.Verb(t, admin, "new", "-d", "--", "sh", "-c", script)
	}
	before := server.Usage()

	ctx, cancel := context.WithTimeout(t.Context(), *soakTime)
	defer cancel()
	var visits atomic.Int64
	var crowd sync.WaitGroup
	for seed := range uint64(viewers) {
		crowd.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); ctx.Err() == nil; visits.Add(1) {
				visit(ctx, t, server, ids[random.IntN([]int{printing, total}[random.IntN(2)])], random)
			}
		})
	}
	samples := sampleUntil(ctx, t, server)
	crowd.Wait()

	// The first two tenths are for warming up.
	early, late := slices.Max(samples[2:5]), slices.Max(samples[len(samples)-3:])
	if t.Logf("%d visits", visits.Load()); late > early*1.15 {
		t.Errorf("memory grew from %.0f to %.0f MB", early, late)
	}
	harness.Eventually(t, func() error {
		if after := server.Usage(); after.Goroutines > before.Goroutines || after.Descriptors > before.Descriptors || after.Children != total {
			return fmt.Errorf("the usage was %+v and is %+v", before, after)
		}
		return nil
	})
	t.Logf("before the viewers: %+v; after: %+v", before, server.Usage())
	if slices.ContainsFunc(server.List(), func(info sessions.Info) bool { return info.State != sessions.Running }) {
		t.Error("a session has ended")
	}
	stopping := time.Now()
	server.Signal(syscall.SIGTERM)
	t.Logf("shutdown took %v", time.Since(stopping))
}

// sampleUntil returns the server's resident memory in MB, at each tenth of the soak.
func sampleUntil(ctx context.Context, t *testing.T, server *harness.Server) (samples []float64) {
	for ticker := time.NewTicker(*soakTime / 10); ; {
		memory := server.Metric("process_resident_memory_bytes") / 1e6
		t.Logf("%4.0f MB %+v", memory, server.Usage())
		samples = append(samples, memory)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return samples
		}
	}
}

// visit views a session for up to 20 s, perhaps without reading, and drops the connection with no goodbye.
func visit(ctx context.Context, t *testing.T, server *harness.Server, id string, random *rand.Rand) {
	ctx, cancel := context.WithTimeout(ctx, time.Second+time.Duration(random.IntN(19_000))*time.Millisecond)
	defer cancel()
	stalls := random.IntN(3) == 0
	if random.IntN(10) == 0 {
		ssh := server.SSH("-tt", "attach", id)
		if err := ssh.Start(); err != nil {
			t.Error(err)
			return
		}
		if stalls {
			time.AfterFunc(time.Second, func() { _ = ssh.Process.Signal(syscall.SIGSTOP) })
		}
		context.AfterFunc(ctx, func() { _ = ssh.Process.Kill() })
		_ = ssh.Wait()
		return
	}

	client, err := mux.Dial(context.WithoutCancel(ctx), server.URL, harness.Token)
	if err != nil {
		t.Error(err)
		return
	}
	defer client.Close()
	context.AfterFunc(ctx, func() { client.Close() })
	stream, err := client.Open(mux.Request{Args: []string{"attach", id}, Cols: 80 + 20*random.IntN(3), Rows: 40})
	for err == nil && !stalls {
		var frame mux.Frame
		if frame, err = stream.Receive(); frame.Type == mux.FrameMark {
			err = stream.Send(frame)
		}
	}
	if err != nil && ctx.Err() == nil {
		t.Errorf("a viewer was dropped: %v", err)
	}
	<-ctx.Done()
}
