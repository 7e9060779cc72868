package integration

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestSSHTellsVerbsFromCommands(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	c := sshDoorOf(s).client(t)
	expectWords(t, c.run(`ssh box new -d --name work -- cat | wc -l`), "1")
	c.run(`ssh box 'panemux send work --enter -- "$HOME | * it'\''s"'`)
	s.Await("work", `\$HOME \| \* it's`)
	expectWords(t, c.run(`ssh box 'panemux list | grep -c work'`), "1")
	expectWords(t, c.run(`ssh box "send work it's" 2>err || echo $?; grep -c 'closing quote' err`), "125 1")
	expectWords(t, c.run(`ssh -s box missing 2>err || echo $?; grep -c 'subsystem request failed' err`), "255 1")
	// On a terminal, a message is in the one stream and ends as a raw terminal needs.
	expectWords(t, c.run(`ssh -tt box attach missing 2>err | tail -c 2 | od -An -c; cat err`), `\r \n`)
	expectWords(t, c.run(`ssh box true; ssh -tt box true; ssh -T box >/dev/null; ssh box list | wc -l`), "2")
}

func TestSSHShellAndSubsystemReachOneSession(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	term := s.Terminal(90, 20)
	term.Start(s.SSH())
	term.Await(`^\$$`)
	term.Resize(100, 25)
	harness.Eventually(t, func() error {
		if info := s.List()[0]; info.Cols != 100 || info.Rows != 25 {
			return fmt.Errorf("the size is %dx%d", info.Cols, info.Rows)
		}
		return nil
	})
	term.Enter("kept=yes; echo ${kept}1")
	term.Await(`^yes1$`)
	term.Type("\x1cd")
	term.Await(`^status=0$`)

	term.Start(s.SSH("-t", "-s", s.List()[0].ID))
	s.AwaitViewers(s.List()[0].ID, 1)
	term.Enter("echo ${kept}2; exit 9")
	term.Await(`^yes2$`)
	term.Await(`^status=9$`)
}

// A viewer's output is paced by channel requests, which the client must answer without a word.
func TestSSHAcknowledgementsAreSilent(t *testing.T) {
	t.Parallel()
	c := sshDoorOf(harness.Start(t)).client(t)
	expectWords(t, c.run(`
		for i in $(seq 10); do
			ssh -tt -o LogLevel=INFO box "new -- sh -c 'seq 20000; exit 6'" >out 2>>err || echo $?
			grep -c 20000 out
		done | sort | uniq -c
		grep -v -e 'known hosts' -e 'Connection to 127.0.0.1 closed\.' err || true`), "10 1 10 6")
}

func TestSSHTerminalCommandsLoseNothing(t *testing.T) {
	harness.Bulky(t)
	t.Parallel()
	server := startPanemuxSSH(t)
	const runs, clients = 500, 2
	var want strings.Builder
	for line := 1; line <= 2000; line++ {
		fmt.Fprintf(&want, "%d\r\n", line)
	}
	for client := range clients {
		t.Run(strconv.Itoa(client), func(t *testing.T) {
			t.Parallel()
			c := server.client(t)
			for run := range runs / clients {
				result := harness.Run(t, c.command(fmt.Sprintf("exec ssh -tt box 'seq 2000; exit %d'", run)))
				if result != (harness.Result{Stdout: want.String(), Status: run}) {
					t.Fatalf("run %d: status %d, %d of %d bytes, stderr %q", run, result.Status, len(result.Stdout), want.Len(), result.Stderr)
				}
			}
		})
	}
}

func TestSSHSessionAgentFollowsTheLatestOwner(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	c := sshDoorOf(s).client(t)
	id := s.New()
	expectAgent := func(step, want string) {
		t.Helper()
		s.Do("send", id, "--enter", "clear; echo "+step+"=$(ssh-add -l 2>&1 | cut -d ' ' -f 2,3)")
		s.Await(id, step+"=.*"+want)
	}
	attach := func(name string, viewers int) (hangUp func()) {
		harness.Background(t, c.command("exec ssh-agent -D -a $PWD/"+name+".agent"))
		harness.Eventually(t, func() error { _, err := os.Stat(c.dir + "/" + name + ".agent"); return err })
		c.run(strings.ReplaceAll("ssh-keygen -q -t ed25519 -N '' -C NAME -f NAME; SSH_AUTH_SOCK=NAME.agent ssh-add -q NAME", "NAME", name))
		ssh := s.SSH("-tt", "-o", "ForwardAgent="+c.dir+"/"+name+".agent", "attach", id)
		ssh.Env = append(ssh.Env, "SSH_AUTH_SOCK="+c.dir+"/"+name+".agent")
		harness.Background(t, ssh)
		s.AwaitViewers(id, viewers)
		return func() {
			harness.Check(t, ssh.Process.Kill())
			s.AwaitViewers(id, viewers-1)
		}
	}

	expectAgent("before", "connecting to")
	hangUpFirst := attach("first", 1)
	expectAgent("one", "first")
	hangUpSecond := attach("second", 2)
	expectAgent("two", "second")
	hangUpSecond()
	expectAgent("back", "first")
	hangUpFirst()
	expectAgent("after", "connecting to")
}

func TestSSHForcedVerbAndSFTP(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	keyWith := func(options string) sshServer {
		path := harness.TempDir(t) + "/key"
		line := options + " " + harness.NewKey(t, path)
		file, err := os.OpenFile(s.StateDir+"/authorized_keys", os.O_WRONLY|os.O_APPEND, 0)
		harness.Check(t, err)
		defer file.Close()
		_, err = file.WriteString(line)
		harness.Check(t, err)
		return sshServer{port: strconv.Itoa(s.SSHPort), keyFile: path}
	}

	files := keyWith(`restrict,command="internal-sftp"`).client(t)
	expectWords(t, files.run(`echo sent >f; scp f box:$R; cat $R/f; ssh box 'touch $R/run'; ls $R`), "sent f")

	// The prefix key and c, which would start a shell, reach the program as they are.
	id := s.New("--name", "demo", "--", "sh", "-c", "stty raw -echo; echo ready; head -c 2 | od -An -tx1")
	s.Await(id, "ready")
	viewer := keyWith(`restrict,pty,command="attach demo"`).client(t)
	expectWords(t, viewer.run(`printf '\034c' | ssh -tt box new | grep -c '1c 63'`), "1")
}

func TestSSHRelativePathsStartAtHome(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	c := sshDoorOf(s).client(t)
	expectWords(t, c.run(`
		echo a >a; echo b >b; mkdir tree; echo c >tree/c
		scp a box:; scp b 'box:~/b'; scp -r tree 'box:~/copy'
		ssh box 'cat a b copy/c; pwd'`), "a b c "+s.Home)
}

func TestSSHStaysInsideTheSandbox(t *testing.T) {
	t.Parallel()
	harness.Need(t, "bwrap")
	workspace := harness.TempDir(t)
	c := sshDoorOf(harness.Start(t, "--sandbox", "--workspace", workspace)).client(t)
	expectWords(t, c.run(`
		echo inside >f; echo outside >$R/f
		scp f box:; ssh box cat f; ssh -tt box cat f
		ssh box ln -s $R/f link
		for path in $R/f link; do
			scp box:$path got 2>err || echo $?
			ssh box cat $path 2>err || echo $?
		done
		ssh -o ExitOnForwardFailure=yes -R $R/socket:$SHOUT box true 2>err || echo $?`), "inside inside 1 1 1 1 255")
}

func TestSSHCommandIsToldOfShutdown(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	term := s.Terminal(80, 24)
	term.Start(s.SSH("echo started; cat"))
	term.Await(`^started$`)
	s.Signal(syscall.SIGTERM)
	term.Await(`^panemux: .*shut`)
	term.Await(`^status=125$`)
}
