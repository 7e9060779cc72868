// Package launch decides how a program is started: with which shell, directory and environment,
// and whether on the host, in a sandbox or in a container. Its callers do the starting.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/panemux/panemux/internal/files"
)

// Config holds the server's settings for everything it starts.
type Config struct {
	Shell    string   // "" means the account's
	StateDir string   // hidden from sandboxes, and told to programs on the host
	Hidden   []string // more files and directories to hide from sandboxes

	PromptMarks bool // have shells mark their prompts, with scripts that are kept in StateDir

	SandboxAll     bool // sandbox whatever does not ask for the host
	SandboxNetwork bool // give every sandbox the host's network
	Limits         Limits

	// Workspace is the default directory. "" means home, or the server's own directory under SandboxAll.
	Workspace string
}

// Request describes a program to start. With neither Argv nor Line it is a login shell.
type Request struct {
	Argv []string
	Line string   // a command line for the shell
	Dir  string   // absolute, or relative to the default directory
	Env  []string // NAME=value; wins over the defaults
	Term string   // "" means that the program has no terminal

	Sandbox   bool
	Network   bool   // for a sandbox: share the host's network
	Container string // the name or id of a running container to enter
	Host      bool   // no sandbox even under SandboxAll
}

// Command is a program ready to be started. Start it as the leader of a new session (Setsid):
// a sandbox must share no terminal or process group with the server.
type Command struct {
	Path      string
	Args, Env []string // Args[0] is the program's name
	Dir       string   // "" when the program starts in none of the host's directories
	Sandboxed bool
	Stdin     *os.File // if set, read in place of the terminal
}

// OnTerminal returns c with SSH_TTY set to path, if it is for an SSH client and on the host, where path has a meaning.
func (c Command) OnTerminal(path string) Command {
	if hasVariable(c.Env, "SSH_CONNECTION") && !hasVariable(c.Env, "SSH_TTY") {
		c.Env = append(slices.Clip(c.Env), "SSH_TTY="+path)
	}
	return c
}

// Launcher turns requests into commands. It is safe for concurrent use.
type Launcher struct {
	config  Config // with absolute paths and defaults filled in
	account account
	self    string // this executable
	files   *files.FS

	bwrap     atomic.Pointer[bubblewrap]
	loginPath loginPath
}

// New checks config. Under SandboxAll it fails unless a sandbox really starts.
func New(config Config) (*Launcher, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find this executable: %w", err)
	}
	l := &Launcher{config: config, account: currentAccount(), self: self}
	if err := l.completeConfig(); err != nil {
		return nil, err
	}
	l.files = files.Host(cmp.Or(l.config.Workspace, l.account.home))
	if !config.SandboxAll {
		return l, nil
	}
	if _, err := l.Command(Request{}); err != nil {
		return nil, err
	}
	secrets, err := l.secrets(l.config.Workspace)
	if err != nil {
		return nil, err
	}
	l.files = files.Confine(l.config.Workspace, secrets)
	return l, nil
}

func (l *Launcher) completeConfig() (err error) {
	c := &l.config
	c.Limits = c.Limits.withDefaults()
	if c.SandboxAll {
		c.Workspace = cmp.Or(c.Workspace, ".")
	}
	if c.Workspace != "" {
		if c.Workspace, err = realDirectory(c.Workspace); err != nil {
			return err
		}
	}
	if c.StateDir != "" {
		if c.StateDir, err = filepath.Abs(c.StateDir); err != nil {
			return err
		}
	}
	if c.Shell == "" {
		c.Shell = l.account.shell
		return nil
	}
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	if c.Shell, err = findProgram(c.Shell, cwd, l.searchPath(), anywhere); err != nil {
		return fmt.Errorf("cannot use the shell: %w", err)
	}
	return nil
}

// Home is the directory that programs start in by default.
func (l *Launcher) Home() string { return l.files.Home() }

// Shell is the path of the shell that sessions and command lines get.
func (l *Launcher) Shell() string { return l.config.Shell }

// SandboxAll reports whether programs are sandboxed unless they ask for the host.
func (l *Launcher) SandboxAll() bool { return l.config.SandboxAll }

// Files is what clients may transfer: the host's files, or under SandboxAll the workspace less the secrets.
func (l *Launcher) Files() *files.FS { return l.files }

// Command works out how to start req. Its errors are sentences fit for the client.
func (l *Launcher) Command(req Request) (Command, error) {
	if err := req.validate(); err != nil {
		return Command{}, err
	}
	sandboxed := req.Sandbox || l.config.SandboxAll && !req.Host
	switch {
	case req.Container != "" && sandboxed:
		return Command{}, errors.New("a sandboxed session cannot enter a container")
	case req.Container != "":
		return l.inContainer(req)
	case sandboxed:
		return l.inSandbox(req)
	default:
		return l.onHost(req)
	}
}

func (r Request) validate() error {
	if len(r.Argv) > 0 && r.Line != "" {
		return errors.New("give either a program or a command line, not both")
	}
	for _, pair := range r.Env {
		if name, _, ok := strings.Cut(pair, "="); !ok || name == "" {
			return fmt.Errorf("environment variable %q is not of the form NAME=value", pair)
		}
	}
	for _, text := range slices.Concat(r.Argv, r.Env, []string{r.Line, r.Dir, r.Term}) {
		if strings.ContainsRune(text, 0) {
			return errors.New("a command, directory or environment variable cannot hold a NUL byte")
		}
	}
	return nil
}

func (l *Launcher) onHost(req Request) (Command, error) {
	dir := l.directory(req.Dir)
	if _, err := realDirectory(dir); err != nil {
		return Command{}, err
	}
	env := l.hostEnvironment(req.Term)
	env["PWD"] = dir
	if len(req.Argv) > 0 && !hasVariable(req.Env, "PATH") {
		env["PATH"] = l.pathFor(req.Argv[0], dir)
	}
	env.add(req.Env)
	path, args, err := l.program(req, dir, env["PATH"], anywhere)
	if err != nil {
		return Command{}, err
	}
	program := invocation{path, args, env}
	l.markPrompts(req, &program, l.marksDir())
	return Command{Path: path, Args: program.args, Env: env.list(), Dir: dir}, nil
}

// directory makes a requested directory absolute. No shell has seen it, so ~ is expanded here.
func (l *Launcher) directory(dir string) string {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		return filepath.Join(l.account.home, dir[1:])
	}
	return l.files.Abs(dir)
}

// program returns the file to execute for req, and its arguments.
func (l *Launcher) program(req Request, dir, searchPath string, visible func(string) bool) (path string, args []string, err error) {
	name := l.Shell()
	switch {
	case len(req.Argv) > 0:
		name, args = req.Argv[0], req.Argv
	case req.Line != "":
		args = []string{filepath.Base(name), "-c", req.Line}
	default:
		args = []string{loginName(name)}
	}
	path, err = findProgram(name, dir, searchPath, visible)
	return path, args, err
}

// loginName is the name by which shell knows that it is a login's.
func loginName(shell string) string { return "-" + filepath.Base(shell) }
