package launch

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/sys/spawn"
)

const (
	// loginTimeout is how long a shell's start-up files may take.
	loginTimeout = 10 * time.Second
	// loginPathLife is how long the shell's answer is used, since asking can take seconds.
	loginPathLife = 5 * time.Minute
	// maxLoginPath is the most that Linux lets one variable hold.
	maxLoginPath = 128 << 10

	// reportPath reads the same in every shell. Start-up files may print anything, and a login
	// bash closes the descriptors that it inherits, so it writes to a file.
	reportPath = `/bin/sh -c 'printf %s "$PATH" >"$PANEMUX_PATH_REPORT"'`
)

// loginPath remembers the PATH that the shell's start-up files set.
type loginPath struct {
	mu      sync.Mutex
	path    string
	askedAt time.Time
}

// since returns an answer that ask began to give after earliest. Callers that come meanwhile share it.
func (p *loginPath) since(earliest time.Time, ask func() string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.askedAt.Before(earliest) {
		p.askedAt = time.Now()
		p.path = ask()
	}
	return p.path
}

// pathFor returns the PATH for a program that starts with no shell before it: a login's, and then the server's.
// It is never for a sandbox, which may have written the start-up files that this runs on the host.
func (l *Launcher) pathFor(program, dir string) string {
	now := time.Now()
	path := l.loginPath.since(now.Add(-loginPathLife), l.askLoginPath)
	if _, err := findProgram(program, dir, path, anywhere); err != nil && !strings.Contains(program, "/") {
		path = l.loginPath.since(now, l.askLoginPath) // it may just have been installed
	}
	return path
}

func (l *Launcher) askLoginPath() string {
	dirs := filepath.SplitList(l.shellsPath())
	for _, dir := range filepath.SplitList(l.searchPath()) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// shellsPath is "" if the shell does not say. The shell is interactive as a
// session's is, since installers write to .bashrc and .zshrc as often as to a profile.
func (l *Launcher) shellsPath() string {
	report, err := os.CreateTemp("", "panemux-path-")
	if err != nil {
		return ""
	}
	defer os.Remove(report.Name())
	defer report.Close()

	ctx, cancel := context.WithTimeout(context.Background(), loginTimeout)
	defer cancel()
	shell := exec.CommandContext(ctx, l.Shell(), "-i", "-c", reportPath)
	shell.Args[0] = loginName(l.Shell())
	shell.Env = append(l.hostEnvironment("dumb").list(), "PANEMUX_PATH_REPORT="+report.Name())
	shell.Dir = l.account.home
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if spawn.Cleanly(shell.Start) != nil {
		return ""
	}
	_ = shell.Wait() // the report alone counts
	path, _ := io.ReadAll(io.NewSectionReader(report, 0, maxLoginPath))
	return string(path)
}
