package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/mux"
)

const (
	faultDescriptors = 160 // ulimit -n, which a long run's sessions reach
	verbsInAStep     = 4
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	t.Parallel()
	runFaults(t, 1, 2*len(faults))
}

// runFaults strikes a server in the middle of some verbs, lets it recover, and checks what it
// has promised, steps times. The seed picks the verbs, the faults and their delays.
func runFaults(t *testing.T, seed uint64, steps int) {
	random := rand.New(rand.NewPCG(seed, 12))
	rig := &faultRig{t: t, server: harness.Prepare(t)}
	rig.disk = mountSmallDisk(t, rig.server)
	rig.start()
	ps := &promises{faultRig: rig, host: harness.Verb(t, rig.client, "new", "-d", "--", "cat")}

	var order []int
	succeeded := 0
	for step := range steps {
		if step%len(faults) == 0 {
			order = random.Perm(len(faults))
		}
		if rig.disk.free(); random.IntN(3) == 0 {
			t.Log("the disk is full")
			rig.disk.fill()
		}
		var verbs sync.WaitGroup
		var successes [verbsInAStep]func()
		for i := range successes {
			a, client, delay := ps.pick(random), rig.client, jitter(random)
			t.Logf("  %.60q", a.args)
			verbs.Go(func() {
				time.Sleep(delay)
				if stdout, ok := attempt(client, a.args); ok {
					successes[i] = func() { a.succeeded(stdout) }
				}
			})
		}
		f := faults[order[step%len(faults)]]
		t.Logf("step %d: %s", step, f.name)
		time.Sleep(jitter(random))
		f.strike(rig, verbs.Wait)
		verbs.Wait()
		for _, success := range successes {
			if success != nil {
				success()
				succeeded++
			}
		}
		ps.check()
	}
	if succeeded == 0 {
		t.Error("no verb succeeded, so nothing was promised")
	}
	t.Logf("%d of %d verbs succeeded", succeeded, steps*verbsInAStep)
}

// jitter is about as long as a verb takes.
func jitter(random *rand.Rand) time.Duration {
	return time.Duration(random.Int64N(int64(20 * time.Millisecond)))
}

// Each fault leaves a server running. It may call finish to wait for the verbs first.
var faults = []struct {
	name   string
	strike func(r *faultRig, finish func())
}{
	{"none", func(*faultRig, func()) {}},
	{"the disk fills", func(r *faultRig, _ func()) { r.disk.fill() }},
	{"the server is killed", func(r *faultRig, _ func()) { r.restart(syscall.SIGKILL) }},
	{"the server restarts", func(r *faultRig, _ func()) { r.restart(syscall.SIGTERM) }},
	{"the server is killed just after", func(r *faultRig, finish func()) {
		finish()
		r.restart(syscall.SIGKILL)
	}},
	{"the keeper is killed", func(r *faultRig, _ func()) { r.awaitHandOver(r.killKeeper()) }},
	{"the keeper is killed as the server restarts", func(r *faultRig, _ func()) {
		r.killKeeper()
		r.restart(syscall.SIGTERM)
	}},
	{"the server is killed while the keeper is stopped", func(r *faultRig, _ func()) {
		keeper := r.server.KeeperPID()
		harness.Check(r.t, syscall.Kill(keeper, syscall.SIGSTOP))
		r.server.Signal(syscall.SIGKILL)
		harness.Check(r.t, syscall.Kill(keeper, syscall.SIGCONT))
		r.start()
	}},
	{"the server has no descriptors", func(r *faultRig, finish func()) { r.starve(r.server.PID(), finish) }},
	{"the keeper has no descriptors", func(r *faultRig, finish func()) { r.starve(r.server.KeeperPID(), finish) }},
}

// A faultRig is a server that a test may do harm to.
type faultRig struct {
	t      *testing.T
	server *harness.Server
	disk   *smallDisk
	client *mux.Client
}

func (r *faultRig) start() {
	r.server.StartCommand(underShell(r.server, "sh", "-c", fmt.Sprintf(`ulimit -n %d; exec "$@"`, faultDescriptors)))
	if r.client != nil {
		r.client.Close()
	}
	r.client = r.server.Dial()
}

func (r *faultRig) restart(signal syscall.Signal) {
	r.server.Signal(signal)
	r.start()
}

// killKeeper returns how much had been logged.
func (r *faultRig) killKeeper() (logged int) {
	logged = len(r.server.Log())
	harness.Check(r.t, syscall.Kill(r.server.KeeperPID(), syscall.SIGKILL))
	return logged
}

// awaitHandOver keeps the next fault from killing the server too, which would be a reboot.
func (r *faultRig) awaitHandOver(logged int) {
	harness.Eventually(r.t, func() error {
		if log := r.server.Log()[logged:]; !strings.Contains(log, "keeper took over") {
			return fmt.Errorf("the log says only %q", log)
		}
		return nil
	})
}

// starve lets pid open nothing until during returns.
func (r *faultRig) starve(pid int, during func()) {
	var limit unix.Rlimit
	harness.Check(r.t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: faultDescriptors}, &limit))
	during()
	harness.Check(r.t, unix.Prlimit(pid, unix.RLIMIT_NOFILE, &limit, nil))
}
