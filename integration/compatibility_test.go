package integration

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

const module = "github.com/panemux/panemux"

// releaseRow finds the commits in the table of releases.
var releaseRow = regexp.MustCompile("(?m)^\\| `([0-9a-f]{7,40})` \\|")

func TestCompatibilityWithEachRelease(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/architecture.md")
	harness.Check(t, err)
	releases := releaseRow.FindAllStringSubmatch(string(page), -1)
	if len(releases) == 0 {
		t.Fatal("docs/architecture.md names no release")
	}
	for _, row := range releases {
		t.Run(row[1], func(t *testing.T) {
			source := checkOut(t, row[1])
			binary := filepath.Join(source, "panemux")
			compiling(t, inDirectory(source, "go", "build", "-o", binary, "./cmd/panemux"))
			t.Run("exported names", func(t *testing.T) { testExportedNames(t, source) })
			t.Run("its client", func(t *testing.T) { testOldClient(t, binary) })
			t.Run("its keeper's socket deleted", func(t *testing.T) { testOldKeeperLosesItsSocket(t, binary) })
			for name, end := range map[string]syscall.Signal{"stopped": syscall.SIGTERM, "killed": syscall.SIGKILL} {
				t.Run("its state, "+name, func(t *testing.T) { testUpgrade(t, binary, end) })
			}
		})
	}
}

func inDirectory(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return cmd
}

// checkOut returns a directory that holds the source of commit.
func checkOut(t *testing.T, commit string) string {
	if exec.Command("git", "cat-file", "-e", commit).Run() != nil {
		t.Skipf("the history lacks the release %s, as a shallow clone does; git fetch --unshallow gets it", commit)
	}
	source := t.TempDir()
	unpack := inDirectory(source, "tar", "-x")
	unpack.Stdin = strings.NewReader(harness.Output(t, inDirectory("..", "git", "archive", commit)))
	harness.Output(t, unpack)
	return source
}

// compiling runs a command that may compile a great deal, and so has no time limit.
func compiling(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false") // as `make build` does, whose cache then serves
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(output))
}

func testExportedNames(t *testing.T, source string) {
	apidiff, exported := compiling(t, exec.Command("go", "tool", "-n", "apidiff")), filepath.Join(t.TempDir(), "exported")
	compiling(t, inDirectory(source, apidiff, "-m", "-w", exported, module))
	if breaks := compiling(t, inDirectory("..", apidiff, "-m", "-incompatible", exported, module)); breaks != "" {
		t.Errorf("programs written against the release would break:\n%s", breaks)
	}
}

func testOldClient(t *testing.T, binary string) {
	server := harness.Start(t)
	old := server.For(t)
	old.Binary = binary
	for _, door := range [][]string{nil, {"--url", server.URL}} {
		do := func(args ...string) string { t.Helper(); return old.Do(append(door, args...)...) }
		id := strings.TrimSpace(do("new", "-d"))
		wantMatch(t, do("run", id, "--", "echo $((6*7))"), `^42$`)
		do("send", id, "--enter", "echo $((7*8))", "--await", "^56$")
		wantMatch(t, do("capture", id)+do("list"), `^56$(?s:.*)`+id)

		term := server.Terminal(80, 24)
		term.Start(old.Command(append(door, "attach", id, "--keep")...))
		term.Await(`^56\n\$$`)
		server.Signal(syscall.SIGTERM)
		server.Start("--http", strings.TrimSuffix(strings.TrimPrefix(server.URL, "http://"), "/"))
		server.AwaitViewers(id, 1)
		term.Enter("exit 3")
		term.Await(`^status=3$`)
		wantStatus(t, old.Try(append(door, "await", id, "--exit")...), 3, "")
		wantMatch(t, do("logs", id, "--follow"), `exit 3`)
	}
}

func testUpgrade(t *testing.T, binary string, end syscall.Signal) {
	server := harness.Prepare(t)
	server.Binary = binary
	server.Start()
	shell, job := server.New("--name", "work", "--record"), server.New("--", "sh", "-c", "echo the result; exit 3")
	server.Do("run", shell, "--", "kept=42; cd /usr; seq 100")
	wantStatus(t, server.Try("await", job, "--exit"), 3, "")
	key := filepath.Join(t.TempDir(), "key")
	server.Do("key", "add", "laptop", harness.NewKey(t, key))
	tokens := []string{strings.TrimSpace(server.Do("token", "add", "ci")), makeShare(t, server, shell).Token}
	keeper, history := server.KeeperPID(), server.Do("capture", shell, "--history")

	server.Signal(end)
	server.Binary = harness.Binary
	server.Start()

	if got := server.Do("capture", "work", "--history"); !strings.HasPrefix(got, strings.TrimRight(history, "$ \n")) {
		t.Errorf("the history was\n%s\nand is\n%s", history, got)
	}
	wantMatch(t, server.Do("run", "work", "--", "echo $kept $PWD"), `^42 /usr$`)
	wantMatch(t, server.Do("recording", shell), `100(?s:.*)42 /usr`)
	wantMatch(t, server.Do("capture", job), `^the result$`)
	wantStatus(t, server.Try("await", job, "--exit"), 3, "")
	wantMatch(t, server.Do("new", "--", "echo", "started"), `^started`)
	if got := server.KeeperPID(); got != keeper {
		t.Errorf("the keeper was %d, and is %d", keeper, got)
	}
	wantMatch(t, harness.Output(t, exec.Command(harness.Need(t, "ssh"), append(server.SSHOptions(key), "127.0.0.1", "list")...)), shell)
	for _, token := range tokens {
		list := server.Command("--url", server.URL, "list")
		list.Env = append(list.Env, "PANEMUX_TOKEN="+token)
		wantMatch(t, harness.Output(t, list), shell)
	}
}

// Not every keeper can make its socket again, so even a server that is stopping must see to it.
func testOldKeeperLosesItsSocket(t *testing.T, binary string) {
	server := harness.Prepare(t)
	server.Binary = binary
	server.Start()
	id := server.New("--", "cat")
	server.Signal(syscall.SIGTERM)
	server.Binary = harness.Binary
	server.Start()

	harness.Check(t, os.Remove(filepath.Join(server.StateDir, "keeper.sock")))
	server.Signal(syscall.SIGTERM)
	server.Start()
	server.Do("send", id, "alive", "--await", "alive")
}
