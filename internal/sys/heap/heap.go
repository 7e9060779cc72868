// Package heap gives memory back to the system once a process has gone quiet.
// Go collects garbage as more is made, so an idle process would keep that of its last busy moment for minutes.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// quietBytes is the most that a quiet process allocates between two ticks.
	quietBytes = 128 << 10
	// A trim takes time in proportion to the live heap, so it waits for that over garbageShare, and for leastGarbage.
	garbageShare = 16
	leastGarbage = 256 << 10
)

// A Trimmer is ready to use. It has no timer of its own, which would wake an idle process once more.
type Trimmer struct {
	ticked, trimmed uint64 // how much had been allocated at the last of each
}

// Tick is to be called about once a second.
func (t *Trimmer) Tick() {
	if t.due(measure()) {
		runtime.GC() // It takes two collections to empty a sync.Pool.
		debug.FreeOSMemory()
	}
}

func (t *Trimmer) due(allocated, live uint64) bool {
	quiet := allocated-t.ticked <= quietBytes
	if t.ticked = allocated; !quiet || allocated-t.trimmed < max(live/garbageShare, leastGarbage) {
		return false
	}
	t.trimmed = allocated
	return true
}

func measure() (allocated, live uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}
