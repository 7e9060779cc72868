//go:build slow

package integration

import "testing"

func TestFiveHundredSessionsLeakNothing(t *testing.T) {
	t.Parallel()
	wantNoLeak(t, 500)
}
