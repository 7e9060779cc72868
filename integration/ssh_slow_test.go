//go:build slow && linux

package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestSSHMovesAGibibyteInBoundedMemory(t *testing.T) {
	const script = `
		head -c 1G /dev/urandom >file
		scp file box:$R/file;     cmp file $R/file && echo up
		scp box:$R/file back;     cmp file back && echo down;     rm back $R/file
		ssh box cat <file       | cmp file && echo through`
	const want = "up down through"
	t.Run("OpenSSH", func(t *testing.T) { expectWords(t, startOpenSSH(t).client(t).run(script), want) })

	s := harness.Start(t)
	before := peakMiB(t, s.PID())
	expectWords(t, sshDoorOf(s).client(t).run(script), want)
	const allowance = 128 // MiB; enough for the race detector's shadow memory too
	growth := peakMiB(t, s.PID()) - before
	t.Logf("the server's peak memory grew by %d MiB", growth)
	if growth > allowance {
		t.Errorf("that is more than %d MiB", allowance)
	}
}

func peakMiB(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Check(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	harness.Check(t, err)
	return kib >> 10
}
