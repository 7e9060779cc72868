//go:build slow && linux

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// A container runs BusyBox under a real Podman, which keeps all that it knows in a directory of the test's.
type container struct {
	t      *testing.T
	server *harness.Server
}

const containerName = "box"

func startContainer(t *testing.T) container {
	dir := harness.TempDir(t)
	for name, text := range map[string]string{
		"storage.conf":    "[storage]\ndriver = 'vfs'\ngraphroot = 'DIR/graph'\nrunroot = 'DIR/run'",
		"containers.conf": "[engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\ntmp_dir = 'DIR/tmp'",
	} {
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600))
	}
	harness.Output(t, exec.Command("sh", "-ec", `
		mkdir -p $0/bin $0/etc; cp $1 $0/bin/busybox
		for name in $($1 --list); do [ -e $0/bin/$name ] || ln -s busybox $0/bin/$name; done
		echo root:x:0:0::/:/bin/sh >$0/etc/passwd`, dir+"/root", harness.Need(t, "busybox")))

	c := container{t, harness.Prepare(t)}
	c.server.Env = append(c.server.Env, "CONTAINERS_CONF="+dir+"/containers.conf", "CONTAINERS_STORAGE_CONF="+dir+"/storage.conf")
	c.podman("run", "--detach", "--name", containerName, "--network", "none", "--env", "PATH=/bin",
		"--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024", "--rootfs", dir+"/root", "sleep", "3600")
	t.Cleanup(func() { c.podman("rm", "--force", "--time", "0", containerName) })
	c.server.Start()
	return c
}

func (c container) podman(args ...string) string {
	c.t.Helper()
	cmd := exec.Command(harness.Need(c.t, "podman"), args...)
	cmd.Env = c.server.Env
	return harness.Output(c.t, cmd)
}

func (c container) shell(flags ...string) *liveShell {
	id := c.server.New(append(flags, "--container", containerName)...)
	return &liveShell{t: c.t, server: c.server, client: c.server.Dial(), id: id, name: "ash"}
}

// sleepers lists the arguments of the container's sleeps.
func (c container) sleepers() string {
	return c.podman("exec", containerName, "sh", "-c", `ps -o args | awk '$1 == "sleep" {print $2}' | sort`)
}

func TestRunWorksInAContainer(t *testing.T) {
	c := startContainer(t)
	sh := c.shell("--env", "WHERE=far", "--cwd", "/bin")
	sh.want("echo $PWD $SHELL", "/bin /bin/sh\n", 0)
	if got := sh.run("echo $PATH").Stdout; strings.Contains(got, os.Getenv("PATH")) {
		t.Errorf("the container has the host's PATH, %s", got)
	}
	checkRunBeyondARelay(sh)
	sh.want("exit 4", "", 4)

	sh.id = c.server.New("--container", containerName, "--", "sleep", "100")
	sh.wantRefusal("not at a shell")
}

func TestCloseEndsWhatRunsInAContainer(t *testing.T) {
	c := startContainer(t)
	closed, spared := c.shell(), c.shell()
	spared.want("sleep 2001 &", "", 0)
	closed.want(`sleep 1001 & (trap '' HUP; exec sleep 1002) & (setsid sleep 1003; :) & (env -i sleep 1004 &)`, "", 0)
	closed.send("--enter", "sleep 1005")
	harness.Eventually(t, func() error {
		if sleepers := strings.Fields(c.sleepers()); len(sleepers) != 7 {
			return fmt.Errorf("the sleepers are %q", sleepers)
		}
		return nil
	})

	c.server.Do("close", closed.id)
	expectWords(t, c.sleepers(), "2001 3600")
	c.server.Do("stop", "--close-sessions")
	expectWords(t, c.sleepers(), "3600")
}
