// Package harness starts the real binary and real clients for tests, all on loopback.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure.
const Patience = 60 * time.Second

// Binary is the path of the panemux under test, and unraced that of one with no race detector. Main sets them.
var Binary, unraced string

// Main builds the binary, with the race detector if the tests have it, and runs them.
func Main(m *testing.M) {
	holdIslandIfAsked()
	dir, err := os.MkdirTemp("", "panemux-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		Binary = filepath.Join(dir, "panemux")
		unraced, err = Binary, Build(Binary)
	}
	if err == nil && racing() {
		unraced = filepath.Join(dir, "unraced", "panemux")
		err = compile(unraced, []string{"CGO_ENABLED=0"}, "-trimpath") // as make has, so that only the link is left to do
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

var bulkyTests sync.Map // of their names

// Bulky gives the servers of a test, and of its subtests, no race detector. That makes each byte cost ten times as much,
// and other tests take the same paths with fewer.
func Bulky(t testing.TB) { bulkyTests.Store(t.Name(), true) }

func binaryFor(t testing.TB) string {
	for name := t.Name(); name != "."; name = path.Dir(name) {
		if _, bulky := bulkyTests.Load(name); bulky {
			return unraced
		}
	}
	return Binary
}

func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Build compiles panemux to path.
func Build(path string, flags ...string) error {
	if racing() {
		flags = append(flags, "-race")
	}
	return compile(path, nil, flags...)
}

func compile(path string, env []string, flags ...string) error {
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{"github.com/panemux/panemux/cmd/panemux"})...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// Need returns the path of a program that the test cannot do without.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed; `make test` installs it", program)
	return ""
}

// TempDir is t.TempDir with a path short enough for Unix sockets.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "pmx")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until condition returns nil, for state that sends no event when it changes.
func Eventually(t testing.TB, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still, after %v: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}

// A Result is what a command left.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs cmd to its end. Any exit status is a result, not a failure.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, Patience
	Check(t, cmd.Start())
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	err := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
		t.Fatalf("%s: %v %v\nstdout: %.2000s\nstderr: %.2000s", cmd, err, ctx.Err(), &stdout, &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Output runs cmd, which must succeed, and returns its standard output.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	result := Run(t, cmd)
	if result.Status != 0 {
		t.Fatalf("%s: status %d\nstdout: %.2000s\nstderr: %.2000s", cmd, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Background starts cmd, and kills it when the test ends.
func Background(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}
