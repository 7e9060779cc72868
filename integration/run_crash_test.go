package integration

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestShellReturnsToItsPromptAfterACrashInAHandOver(t *testing.T) {
	for _, name := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t)
			sh := startShell(t, server, name)
			sh.want("echo first", "first\n", 0)
			pid := server.Info(sh.id).PID

			// A child of the shell reads the script, and one this long takes it seconds.
			cut := sh.start("echo " + strings.Repeat("é", 100_000))
			harness.Eventually(t, func() error {
				children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, pid))
				_, err := fmt.Sscan(string(children), new(int))
				return err
			})
			server.Signal(syscall.SIGKILL)
			<-cut
			server.Start()
			sh.client = server.Dial()
			sh.want("echo second", "second\n", 0)
		})
	}
}

func TestCrashInterruptsNoCommandThatHasBegun(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	sh := startShell(t, server, "bash")
	cut := sh.start("echo >begun; " + waitForGo + "; echo $((6 * 7))")
	readHomeFile(t, server, "begun")
	server.Signal(syscall.SIGKILL)
	<-cut
	server.Start()
	server.Do("capture", sh.id)
	writeHomeFile(t, server, "go", "")
	server.Await(sh.id, "^42$")
}
