package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// manualExample returns the first shell block under a heading of a page in docs.
func manualExample(t *testing.T, name, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/" + name)
	harness.Check(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	_, block, _ := strings.Cut(section, "```sh\n")
	script, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("no example under %q", heading)
	}
	return script
}

// example is script in dir, where panemux, and ssh and scp to $HOST, reach server.
func example(t *testing.T, server *harness.Server, dir, script string) *exec.Cmd {
	t.Helper()
	bin := t.TempDir()
	for _, client := range []string{"ssh", "scp"} {
		wrapper := fmt.Sprintf("#!/bin/sh\nexec %s %s \"$@\"\n", harness.Need(t, client), strings.Join(server.SSHOptions(server.Key), " "))
		harness.Check(t, os.WriteFile(filepath.Join(bin, client), []byte(wrapper), 0o700))
	}
	harness.Check(t, os.Symlink(server.Binary, filepath.Join(bin, "panemux")))
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, slices.Concat(server.Env, []string{"HOST=127.0.0.1", "PATH=" + bin + ":" + os.Getenv("PATH")})
	return cmd
}

func TestTheCIRecipeWorksAsWritten(t *testing.T) {
	server := harness.Start(t)
	project := filepath.Join(server.Home, "project")
	for _, c := range []struct {
		build, report string
		status        int
	}{
		{"echo passed > report.txt", "passed\n", 0},
		{"echo failed > report.txt; exit 3", "failed\n", 3},
		{"exit 4", "", 4},
	} {
		harness.Check(t, os.RemoveAll(project))
		harness.Check(t, os.Mkdir(project, 0o700))
		harness.Check(t, os.WriteFile(filepath.Join(project, "build.sh"), []byte("#!/bin/sh\necho building\n"+c.build), 0o700))
		dir := t.TempDir()
		got := harness.Run(t, example(t, server, dir, manualExample(t, "ci.md", "A build on another machine")))
		report, _ := os.ReadFile(filepath.Join(dir, "report.txt"))
		if got.Status != c.status || !strings.Contains(got.Stdout, "building") || string(report) != c.report {
			t.Errorf("%q: got %+v and the report %q", c.build, got, report)
		}
	}
	if left := server.List(); len(left) > 0 {
		t.Errorf("sessions left behind: %+v", left)
	}
}

func TestTheCIRecipeOutlastsARestart(t *testing.T) {
	server := harness.Start(t)
	project := filepath.Join(server.Home, "project")
	harness.Check(t, os.Mkdir(project, 0o700))
	harness.Check(t, os.WriteFile(filepath.Join(project, "build.sh"), []byte("#!/bin/sh\nread cue; touch report.txt; exit 3"), 0o700))
	job := example(t, server, t.TempDir(), manualExample(t, "ci.md", "A build on another machine"))
	harness.Background(t, job)
	harness.Eventually(t, func() error {
		if log, _ := os.ReadFile(filepath.Join(server.StateDir, "audit.log")); strings.Count(string(log), `"event":"login"`) < 2 {
			return fmt.Errorf("the job has not come back to wait: %s", log)
		}
		return nil
	})

	server.Signal(syscall.SIGTERM)
	server.Start(fmt.Sprint("--ssh=127.0.0.1:", server.SSHPort))
	server.Do("send", server.List()[0].ID, "--key", "Enter")
	if err := job.Wait(); job.ProcessState.ExitCode() != 3 {
		t.Errorf("the job ended with %v, want the build's status of 3", err)
	}
}

func TestTheRunExampleWorksAsWritten(t *testing.T) {
	got := harness.Run(t, example(t, harness.Start(t), t.TempDir(), manualExample(t, "scripting.md", "run")))
	if got != (harness.Result{Stdout: "hello from /tmp\n"}) {
		t.Errorf("got %+v", got)
	}
}
