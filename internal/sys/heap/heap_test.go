package heap

import "testing"

func TestATrimWaitsForQuietAndForEnoughGarbage(t *testing.T) {
	const mib = 1 << 20
	var trimmer Trimmer
	for _, tick := range []struct {
		name            string
		allocated, live uint64
		want            bool
	}{
		{"busy", 10 * mib, mib, false},
		{"quiet after that", 10 * mib, mib, true},
		{"still quiet", 10*mib + 1000, mib, false},
		{"busy beside a large heap", 15 * mib, 100 * mib, false},
		{"quiet with little to gain", 15 * mib, 100 * mib, false},
		{"busy again", 40 * mib, 100 * mib, false},
		{"quiet with much to gain", 40 * mib, 100 * mib, true},
	} {
		if got := trimmer.due(tick.allocated, tick.live); got != tick.want {
			t.Errorf("%s: due is %v", tick.name, got)
		}
	}
}

func TestTheRuntimeHasTheMetrics(t *testing.T) {
	if allocated, _ := measure(); allocated == 0 {
		t.Error("nothing has been allocated")
	}
}
