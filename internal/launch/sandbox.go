package launch

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/panemux/panemux/internal/files"
)

const (
	// initPath is where a sandbox sees this executable, which is its first process.
	initPath = "/run/panemux/init"
	// marksPath is where it sees the scripts that mark a shell's prompts.
	marksPath = "/run/panemux/shell"

	// sandboxBin ends a sandbox's PATH, and holds this executable under its own name, for notify.
	sandboxBin = "/run/panemux/bin"

	// envPrefix disguises the program's variables until it starts. Otherwise bubblewrap would
	// obey an LD_PRELOAD while still outside; and as arguments, every user could read them.
	envPrefix = "PANEMUX_SANDBOXED_"
)

// inSandbox runs req under bubblewrap.
func (l *Launcher) inSandbox(req Request) (Command, error) {
	bwrap, err := l.bubblewrap()
	if err != nil {
		return Command{}, err
	}
	view, err := l.viewFor(req.Dir)
	if err != nil {
		return Command{}, err
	}
	env := l.baseEnvironment(req.Term, AcceptedFromClient)
	env["HOME"], env["PWD"], env["PANEMUX_IN_SANDBOX"] = view.home, view.dir, "1"
	env.add(req.Env)
	env["PATH"] += ":" + sandboxBin
	delete(env, "SSH_AUTH_SOCK") // agent sockets are out of sight
	path, argv, err := l.program(req, view.dir, env["PATH"], view.shows)
	if err != nil {
		return Command{}, err
	}
	limits, err := json.Marshal(l.config.Limits)
	if err != nil {
		return Command{}, err
	}

	args := view.mounts(bwrap)
	program := invocation{path, argv, env}
	if l.markPrompts(req, &program, marksPath) {
		args = append(args, "--ro-bind", l.marksDir(), marksPath)
	}
	if req.Network || l.config.SandboxNetwork {
		args = slices.Concat(args, []string{"--share-net"}, resolverMount())
	}
	args = append(args, "--remount-ro", "/", "--chdir", view.dir, "--", initPath, superviseStage, string(limits), path)
	disguised := env.list()
	for i, pair := range disguised {
		disguised[i] = envPrefix + pair
	}
	command := Command{Path: bwrap.path, Args: bwrap.args(append(args, program.args...)), Env: disguised, Sandboxed: true}
	if view.shared != "" {
		command.Dir = view.dir
	}
	return command, nil
}

// viewFor decides what a sandbox that starts in dir may see.
func (l *Launcher) viewFor(dir string) (view, error) {
	home, err := realDirectory(l.account.home)
	if err != nil {
		return view{}, err
	}
	v := view{home: home}
	// With no directory named, share none: a writable home would hand over the shell's start-up files.
	if dir != "" || l.config.Workspace != "" {
		if v.dir, err = realDirectory(l.directory(dir)); err != nil {
			return view{}, err
		}
		v.shared = v.dir
	}
	if l.config.SandboxAll {
		v.shared = l.config.Workspace
		if !files.Contains(v.shared, v.dir) {
			return view{}, fmt.Errorf("the directory %q is outside the workspace %s", dir, v.shared)
		}
	}
	if err := checkShareable(v.shared); err != nil {
		return view{}, err
	}
	if v.fromHost(v.home) || v.home == "/" {
		v.home = spareHome
	}
	if v.shared == "" {
		v.dir = v.home
	}
	if v.secrets, err = l.secrets(v.shared); err != nil {
		return view{}, err
	}
	if v.hides(v.dir) {
		return view{}, fmt.Errorf("cannot sandbox in %s: it is hidden from sandboxes", v.dir)
	}
	return v, nil
}
