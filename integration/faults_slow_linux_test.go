//go:build slow

package integration

import (
	"fmt"
	"testing"
)

func TestPromisesHoldUnderManyFaults(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			runFaults(t, seed, 12*len(faults))
		})
	}
}
