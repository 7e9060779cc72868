//go:build slow

package integration

import (
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

// silence is longer than either end of a link takes to give it up.
const silence = 16 * time.Second

func blockForLong(ways harness.Way) func(*harness.Line, time.Duration) {
	return func(line *harness.Line, _ time.Duration) {
		line.Block(ways)
		time.Sleep(silence)
		line.Restore()
	}
}

var longLineFaults = []lineFault{
	{"is black-holed for long", blockForLong(harness.Up | harness.Down)},
	{"carries nothing to the hub for long", blockForLong(harness.Up)},
	{"carries nothing from the hub for long", blockForLong(harness.Down)},
	{"is forgotten by a NAT", func(line *harness.Line, _ time.Duration) { line.Forget() }},
}

func TestLinesAndKeysOutlastFiftyFaults(t *testing.T) {
	f := startFleet(t, 2, len(longLineFaults))
	for round := 0; f.faults < 50; round++ {
		if round%5 == 1 {
			f.strikeLines(longLineFaults)
		} else {
			f.strikeLines(briefLineFaults)
		}
		if round%5 == 4 {
			f.endHub(syscall.SIGTERM)
		} else {
			f.endHub(syscall.SIGKILL)
		}
	}
	f.finish()
}
