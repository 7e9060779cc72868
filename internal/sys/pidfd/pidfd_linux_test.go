package pidfd

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
)

func TestWaitingHoldsNoThread(t *testing.T) {
	children := 64 + 4*runtime.GOMAXPROCS(0)
	input, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer end.Close()
	var waiting sync.WaitGroup
	for range children {
		cmd := exec.Command("sh", "-c", "read line; exit 3")
		cmd.Stdin = input
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		waiting.Go(func() {
			if err := Wait(cmd); cmd.ProcessState.ExitCode() != 3 {
				t.Errorf("got %v, want status 3", err)
			}
		})
	}
	end.Close()
	waiting.Wait()
	if threads := pprof.Lookup("threadcreate").Count(); threads > children/2 {
		t.Errorf("%d threads waited for %d children", threads, children)
	}
}
