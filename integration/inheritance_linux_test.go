package integration

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestProgramsInheritNothingFromHowTheServerStarted(t *testing.T) {
	t.Parallel()
	s := harness.Prepare(t)
	careless := exec.Command("sh", "-c", `exec env --ignore-signal=HUP,INT,QUIT,PIPE,TSTP,TTOU --block-signal=USR1,WINCH "$0" serve 7</dev/null`, s.Binary)
	careless.Env = s.Env
	s.StartCommand(careless)
	c := sshDoorOf(s).client(t)
	for _, way := range []string{"box", "-tt box", "box new --"} {
		expectWords(t, c.run(`ssh `+way+` grep -e SigBlk -e SigIgn /proc/self/status`), "SigBlk: 0000000000000000 SigIgn: 0000000000000000")
		expectWords(t, c.run(`ssh `+way+` ls /proc/self/fd`), "0 1 2 3") // the last is the listing's own
	}
}

func TestNewFindsAToolOnTheLoginPath(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	harness.Check(t, os.WriteFile(s.Home+"/.bash_profile", []byte("PATH=$HOME/tools:$PATH"), 0o600))
	harness.Check(t, os.Mkdir(s.Home+"/tools", 0o700))
	harness.Check(t, os.Symlink(harness.Need(t, "bash"), s.Home+"/tools/tool"))
	expectWords(t, harness.Output(t, s.SSH("new -- tool -c 'echo found'")), "found")
}

func TestASessionStartedOverSSHKnowsIt(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	const script = `set -- $SSH_CONNECTION; [ "$SSH_CLIENT" = "$1 $2 $4" ] && [ "$SSH_TTY" = $(tty) ] && echo $1 $4`
	expectWords(t, harness.Output(t, s.SSH("new -- sh -c '"+script+"'")), "127.0.0.1 "+strconv.Itoa(s.SSHPort))
	expectWords(t, s.Do("new", "--", "sh", "-c", "echo ${SSH_CONNECTION-unset} ${SSH_TTY-unset}"), "unset unset")
}
