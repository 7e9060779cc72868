package integration

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestRunReachesAShellThroughSSH(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	far := harness.Start(t)
	for name, command := range map[string]string{"bash": "bash --norc", "zsh": "zsh -f", "dash": "dash", "ash": "busybox ash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := startShell(t, harness.Start(t), "bash")
			sh.send("--enter", strings.Join(far.SSH("-t").Args, " ")+` "WHERE=far PS1='\$ far# ' `+command+`"`)
			sh.await(`(?m)^\$ far#`)
			checkRunBeyondARelay(sh)
			const input = "it's \\c %s\x00\x01\xff1\n~.\n"
			piped := harness.Output(t, withInput(sh.server.Command("run", sh.id, "--input", "--", "sha256sum; cd /usr"), strings.NewReader(input)))
			wantMatch(t, piped, fmt.Sprintf(`\A%x  -\n\z`, sha256.Sum256([]byte(input))))
			sh.want("pwd", "/usr\n", 0)
			wantStatus(t, harness.Run(t, withInput(sh.server.Command("run", sh.id, "--input", "--", "cat"), rand.Reader)), 125, "at most 256 KiB")
			wantMatch(t, sh.run("exit").Stderr, "nested shell exited")
			sh.want("echo ${WHERE-near}", "near\n", 0)
		})
	}
}

// checkRunBeyondARelay is for a POSIX shell that has WHERE=far.
func checkRunBeyondARelay(sh *liveShell) {
	sh.t.Helper()
	sh.want("cd /etc; kept=yes; echo $WHERE", "far\n", 0)
	sh.want("echo $kept $PWD; (exit 7)", "yes /etc\n", 7)
	tildes := strings.Repeat("~.", 3000) // ssh's escape, if it starts a line
	sh.want("echo '"+tildes+"'", tildes+"\n", 0)

	sh.send("--enter", "cat >/dev/null; echo ended$?")
	sh.wantRefusal("busy")
	sh.send("--key", "C-d")
	sh.await("ended0")
	sh.want("echo again", "again\n", 0)
}
