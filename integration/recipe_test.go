package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// scriptingExample returns the first shell block under a heading of the scripting page.
func scriptingExample(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/scripting.md")
	harness.Check(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	_, block, _ := strings.Cut(section, "```sh\n")
	script, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("no example under %q", heading)
	}
	return script
}

// runExample runs script in dir, where panemux, and ssh and scp to $HOST, reach server.
func runExample(t *testing.T, server *harness.Server, dir, script string) harness.Result {
	t.Helper()
	bin := t.TempDir()
	for _, client := range []string{"ssh", "scp"} {
		wrapper := fmt.Sprintf("#!/bin/sh\nexec %s %s \"$@\"\n", harness.Need(t, client), strings.Join(server.SSHOptions(server.Key), " "))
		harness.Check(t, os.WriteFile(filepath.Join(bin, client), []byte(wrapper), 0o700))
	}
	harness.Check(t, os.Symlink(server.Binary, filepath.Join(bin, "panemux")))
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, slices.Concat(server.Env, []string{"HOST=127.0.0.1", "PATH=" + bin + ":" + os.Getenv("PATH")})
	return harness.Run(t, cmd)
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
		got := runExample(t, server, dir, scriptingExample(t, "A CI job"))
		report, _ := os.ReadFile(filepath.Join(dir, "report.txt"))
		if got.Status != c.status || !strings.Contains(got.Stdout, "building") || string(report) != c.report {
			t.Errorf("%q: got %+v and the report %q", c.build, got, report)
		}
	}
	if left := server.List(); len(left) > 0 {
		t.Errorf("sessions left behind: %+v", left)
	}
}

func TestTheRunExampleWorksAsWritten(t *testing.T) {
	got := runExample(t, harness.Start(t), t.TempDir(), scriptingExample(t, "run"))
	if got != (harness.Result{Stdout: "hello from /tmp\n"}) {
		t.Errorf("got %+v", got)
	}
}
