package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// sshWithAgent is `ssh -A HOST args`, with an agent that holds a key with the comment "lent".
func sshWithAgent(t *testing.T, s *harness.Server, args ...string) *exec.Cmd {
	c := sshDoorOf(s).client(t)
	socket := c.dir + "/agent"
	harness.Background(t, c.command("exec ssh-agent -D -a "+socket))
	harness.Eventually(t, func() error { _, err := os.Stat(socket); return err })
	c.run("ssh-keygen -q -t ed25519 -N '' -C lent -f key; SSH_AUTH_SOCK=agent ssh-add -q key")
	ssh := s.SSH(append([]string{"-A"}, args...)...)
	return exec.Command("env", append([]string{"SSH_AUTH_SOCK=" + socket}, ssh.Args...)...) // a Terminal takes only arguments
}

const listAgentKeys = "ssh-add -l 2>&1 | cut -d ' ' -f 3"

func TestRunHasItsCallersAgent(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	id := s.New()
	expectWords(t, harness.Output(t, sshWithAgent(t, s, "run", id, "--", `"`+listAgentKeys+`"`)), "lent")
	expectWords(t, s.Do("run", id, "--", "[ -L $SSH_AUTH_SOCK ] || echo gone"), "gone")
}

func TestASessionKeepsTheAgentOfAnOwnerWhoSwitchesAway(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	first, second := s.New(), s.New()
	term := s.Terminal(80, 24)
	term.Start(sshWithAgent(t, s, "-t", "attach", first))
	s.AwaitViewers(first, 1)
	term.Type("\x1cn")
	s.AwaitViewers(second, 1)
	for _, id := range []string{first, second} {
		expectWords(t, s.Do("run", id, "--", listAgentKeys), "lent")
	}
	term.Type("\x1cd")
	term.Await(`^status=0$`)
	for _, id := range []string{first, second} {
		expectWords(t, s.Do("run", id, "--", "[ -L $SSH_AUTH_SOCK ] || echo gone"), "gone")
	}
}

func TestAPairedShellHasItsSessionsVariables(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	inPair := func(args ...string) string {
		return s.Do("run", strings.TrimSpace(s.Do(append([]string{"pair"}, args...)...)), "--", "echo ${STAGE-unset}")
	}
	expectWords(t, inPair(s.New("--env", "STAGE=test", "--", "cat")), "test")
	sandboxed := s.New("--sandbox", "--cwd", harness.TempDir(t), "--env", "STAGE=test", "--", "cat")
	expectWords(t, inPair(sandboxed), "test")
	expectWords(t, inPair(sandboxed, "--host"), "unset") // they may name what the sandbox wrote
}
