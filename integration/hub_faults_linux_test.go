package integration

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
	"github.com/panemux/panemux/internal/ledger/natstest"
)

// A lineFault leaves the line restored. A moment is long enough for some keys and lines to be caught in it.
type lineFault struct {
	name   string
	strike func(line *harness.Line, moment time.Duration)
}

func blockThenCut(ways harness.Way) func(*harness.Line, time.Duration) {
	return func(line *harness.Line, moment time.Duration) {
		line.Block(ways)
		time.Sleep(moment)
		line.Cut()
		line.Restore()
	}
}

var briefLineFaults = []lineFault{
	{"loses its receipts, and is cut", blockThenCut(harness.Up)},
	{"loses its keys, and is cut", blockThenCut(harness.Down)},
	{"is black-holed, and cut", blockThenCut(harness.Up | harness.Down)},
	{"is cut", func(line *harness.Line, moment time.Duration) {
		line.Cut()
		time.Sleep(moment)
		line.Restore()
	}},
	{"is black-holed, and heals", func(line *harness.Line, moment time.Duration) {
		line.Block(harness.Up | harness.Down)
		time.Sleep(2 * moment)
		line.Restore()
	}},
}

// A fleet is a hub whose hosts are on islands. Each has a witness who uses ssh, and one who uses the command line.
type fleet struct {
	t         *testing.T
	random    *rand.Rand
	hub       *harness.Server
	lines     []*harness.Line
	bySSH     []*harness.Witness
	byCommand []*harness.Witness
	faults    int // so far
	lost      int // keys, of which the witnesses were told
}

func startFleet(t *testing.T, seed uint64, hosts int) *fleet {
	f := &fleet{t: t, random: rand.New(rand.NewPCG(seed, 18)), hub: harness.Start(t)}
	door := f.hub.For(t) // The witnesses must not read what a restart writes.
	for i := range hosts {
		name := fmt.Sprint("host", i)
		host, line := harness.JoinFromIsland(t, f.hub.URL, f.hub.HostToken(name))
		f.lines = append(f.lines, line)
		f.bySSH = append(f.bySSH, harness.NewWitness(t, host, name+"-ssh", func() *exec.Cmd { return door.SSH("-t", "attach", name+"-ssh") }))
		f.byCommand = append(f.byCommand, harness.NewWitness(t, host, name+"-command", func() *exec.Cmd {
			return door.Command("--url", door.URL, "attach", name+"-command")
		}))
	}
	f.wantNoLoss()
	return f
}

func (f *fleet) moment() time.Duration {
	return time.Duration(200+f.random.IntN(500)) * time.Millisecond
}

// strikeLines does harm to every line at once.
func (f *fleet) strikeLines(faults []lineFault) {
	var striking sync.WaitGroup
	order := f.random.Perm(len(faults))
	for i, line := range f.lines {
		fault, moment := faults[order[i%len(order)]], f.moment()
		f.faults++
		f.t.Logf("%d: the line of host%d %s", f.faults, i, fault.name)
		striking.Go(func() { fault.strike(line, moment) })
	}
	striking.Wait()
	f.wantNoLoss()
}

func (f *fleet) wantNoLoss() {
	for i := range f.lines {
		if bySSH, byCommand := f.bySSH[i].CatchUp(), f.byCommand[i].CatchUp(); bySSH != (harness.Testimony{}) || byCommand != bySSH {
			f.t.Fatalf("though the hub has stayed, ssh has %+v on host%d, and the command line %+v", bySSH, i, byCommand)
		}
	}
}

// endHub first blocks one line, so that the hub has keys which it cannot pass on.
func (f *fleet) endHub(signal syscall.Signal) {
	blocked := f.random.IntN(len(f.lines))
	f.faults++
	f.t.Logf("%d: the hub is %v, with keys for host%d", f.faults, signal, blocked)
	f.lines[blocked].Block(harness.Down)
	time.Sleep(f.moment())
	f.hub.Signal(signal)
	f.lines[blocked].Cut()
	f.lines[blocked].Restore()
	f.hub.StartAgain()
	for i := range f.lines {
		bySSH, byCommand := f.bySSH[i].CatchUp(), f.byCommand[i].CatchUp()
		if f.lost += bySSH.Lost + byCommand.Lost; byCommand.Exits > 0 {
			f.t.Fatalf("the command line has not outlasted the hub, on host%d", i)
		}
	}
}

func (f *fleet) finish() {
	for i := range f.lines {
		f.bySSH[i].Finish()
		f.byCommand[i].Finish()
	}
	f.t.Logf("%d faults; %d keys went with the hub, and their typists were told", f.faults, f.lost)
}

func TestLinesAndKeysOutlastAFewFaults(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 1)
	f.strikeLines(briefLineFaults[:1])
	f.strikeLines(briefLineFaults[1:2])
	f.endHub(syscall.SIGKILL)
	f.finish()
}

func TestKeptKeysDoNotFollowThoseOfALaterTerminal(t *testing.T) {
	t.Parallel()
	bus, hubs := natstest.Start(t), harness.NewHubs(t)
	listener := listenOnLoopback(t)
	line := harness.NewLine(t, listener, bus.Address)
	a, b := hubs.Start("a", bus.URL()), hubs.Start("b", "nats://"+listener.Addr().String())
	id := a.New("--", "cat")
	awaitMatch(t, b, id, "list")
	stranded, later := b.Terminal(120, 10), a.Terminal(120, 10)
	stranded.Start(b.SSH("-t", "attach", id))
	a.AwaitViewers(id, 1)
	stranded.Enter("first")
	stranded.Await(`^first\nfirst`)

	line.Cut()
	stranded.Await(`Host a is away`)
	stranded.Enter("stale")
	later.Start(a.SSH("-t", "attach", id))
	later.Await(`^first`)
	later.Enter("second")
	later.Await(`^second\nsecond`)
	line.Restore()
	stranded.Await(`Not sent: the keys that were kept`)
	stranded.Enter("third")
	later.Await(`\Afirst\nfirst\nsecond\nsecond\nthird\nthird\s*\z`)
}
