package integration

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestASandboxedSessionIsConfined(t *testing.T) {
	server := harness.Start(t, "--sandbox-memory", "64")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer listener.Close()
	root, outside := filepath.Dir(server.StateDir), t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(server.StateDir, "secret"), nil, 0o600))
	sandboxed, unconfined := startShell(t, server, "bash", "--sandbox", "--cwd", root), startShell(t, server, "bash", "--cwd", root)

	sandboxed.want("echo kept > file && cat file", "kept\n", 0)
	for _, command := range []string{
		"cat state/secret state/authorized_keys",
		"test -n \"$(find state -type s)\"",
		fmt.Sprintf("kill -0 %d", server.PID()),
		"touch " + outside + "/file",
		"(: </dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1) + ")",
		"dd if=/dev/zero of=/dev/null bs=100M count=1",
	} {
		if inside, host := sandboxed.run(command), unconfined.run(command); inside.Status != 1 || host.Status != 0 {
			t.Errorf("%s:\nin the sandbox: %+v\non the host: %+v", command, inside, host)
		}
	}
	sandboxed.want("cat /proc/*/environ 2>/dev/null | grep -ac "+harness.Token, "0\n", 1)
}

func TestJobControlWorksInASandbox(t *testing.T) {
	server := harness.Start(t)
	for _, name := range []string{"bash", "dash"} {
		sh := startShell(t, server, name, "--sandbox")
		stopped := sh.start("sh -c 'echo started; read x; echo resumed; exec sleep 600'")
		sh.await("^started")
		sh.send("--key", "C-z")
		if got := <-stopped; got.Status != 128+int(syscall.SIGTSTP) {
			t.Fatalf("%s, after Ctrl-Z: %+v", name, got)
		}
		sh.send("fg\r", "--await", "exec sleep")
		sh.send("\r", "--await", "^resumed")
		sh.send("--key", "C-c", "--await", `\$ `)
		sh.want("echo $?", "130\n", 0)
		if got := sh.run("exit 5"); got.Status != 5 {
			t.Errorf("%s, at its exit: %+v", name, got)
		}
	}
}

func TestCtrlCReachesOnlyASandboxesProgram(t *testing.T) {
	server := harness.Start(t)
	id := server.New("--sandbox", "--", "sh", "-c", "trap 'echo caught' INT; echo ready; read x; read x; exit 9")
	server.Await(id, "ready")
	server.Do("send", id, "--key", "C-z", "--await", `\^Z`)
	server.Do("send", id, "--key", "C-c", "--await", "caught")
	server.Do("send", id, "\r\r")
	if got := server.Try("await", id, "--exit"); got.Status != 9 {
		t.Errorf("got %+v", got)
	}
}

func TestASandboxOutlivesServerAndKeeperButNotClose(t *testing.T) {
	server := harness.Start(t)
	// The pipe reads as ended once the stubborn daemon that holds it is gone.
	dir := t.TempDir()
	harness.Check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	pipe, err := os.OpenFile(filepath.Join(dir, "pipe"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	harness.Check(t, err)
	defer pipe.Close()
	sh := startShell(t, server, "bash", "--sandbox", "--cwd", dir)
	sh.want("echo kept > ~/file; (trap '' HUP TERM; exec 3>pipe; setsid sleep 600 &)", "", 0)

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server.Info(sh.id).PID))
	harness.Check(t, err)
	keeper, err := strconv.Atoi(strings.Fields(string(status))[3])
	harness.Check(t, err)
	server.Signal(syscall.SIGKILL)
	server.Start()
	sh.client = server.Dial()
	sh.want("cat ~/file", "kept\n", 0)
	harness.Check(t, syscall.Kill(keeper, syscall.SIGKILL))
	sh.want("cat ~/file", "kept\n", 0)

	server.Do("close", sh.id)
	harness.Check(t, pipe.SetReadDeadline(time.Now().Add(harness.Patience)))
	if _, err := pipe.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the daemon lives on: %v", err)
	}
}

func TestServeSandboxConfinesEveryWayIn(t *testing.T) {
	server := harness.Prepare(t)
	root, outside := filepath.Dir(server.StateDir), filepath.Join(t.TempDir(), "file")
	harness.Check(t, os.WriteFile(outside, nil, 0o600))
	harness.Check(t, os.Symlink(outside, filepath.Join(root, "link")))
	server.Start("--sandbox", "--workspace", root, "--sandbox-hide", server.Key)
	id := server.New()
	fetch := func(name string) *exec.Cmd {
		return exec.Command(harness.Need(t, "scp"), append(server.SSHOptions(server.Key), "127.0.0.1:"+name, t.TempDir())...)
	}
	for name, reachable := range map[string]bool{"key.pub": true, "key": false, "state/authorized_keys": false, "link": false, outside: false} {
		for _, cmd := range []*exec.Cmd{server.Command("run", id, "--", "cat", name), server.SSH("cat", name), fetch(name)} {
			if got := harness.Run(t, cmd); (got.Status == 0) != reachable {
				t.Errorf("%s: %+v", cmd, got)
			}
		}
	}
	host := strings.TrimSpace(server.Do("pair", id, "--host"))
	server.Do("run", host, "--", "cat", outside)
}

func TestAShellPairedWithAnEmptySandboxSharesNothing(t *testing.T) {
	server := harness.Start(t)
	id := strings.TrimSpace(harness.Output(t, server.SSH("new", "-d", "--sandbox")))
	for _, id := range []string{id, strings.TrimSpace(server.Do("pair", id))} {
		if got := server.Do("run", id, "--", "ls", "-A", server.Home); got != "" {
			t.Errorf("its home holds %q", got)
		}
	}
}

func TestServeSandboxRefusesToStartWithoutBubblewrap(t *testing.T) {
	cmd := harness.Prepare(t).Command("serve", "--sandbox")
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
	if got := harness.Run(t, cmd); got.Status != 125 || !strings.Contains(got.Stderr, "apt install bubblewrap") {
		t.Errorf("got %+v", got)
	}
}

func TestASandboxCannotConfigureTheNextServer(t *testing.T) {
	server := harness.Start(t)
	sh := startShell(t, server, "bash", "--sandbox")
	sh.want("echo 'no-auth = true' >wish", "", 0)
	sh.run("mv .config old; mkdir -p .config/panemux; cp -f wish .config/panemux/config.toml")
	if text, _ := os.ReadFile(filepath.Join(server.Home, ".config/panemux/config.toml")); len(text) > 0 {
		t.Errorf("the configuration is %q", text)
	}
}
