package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/panemux/panemux/internal/files"
)

const (
	// initPath is where a sandbox sees this executable, which is its first process.
	initPath = "/run/panemux/init"

	// envPrefix disguises the program's variables until it starts. Otherwise bubblewrap would
	// obey an LD_PRELOAD while still outside; and as arguments, every user could read them.
	envPrefix = "PANEMUX_SANDBOXED_"

	probeTimeout = 30 * time.Second
)

// isolation is what every sandbox gets. Root would keep its capabilities unless told to drop them.
//
// Two usual options are absent. --die-with-parent would end sessions with the keeper, and
// --new-session would take away job control; it protects a terminal shared with the outside, and we share none.
var isolation = []string{"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--as-pid-1"}

// inSandbox runs req under bubblewrap.
func (l *Launcher) inSandbox(req Request) (Command, error) {
	bwrap, err := l.bwrap.find()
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
	delete(env, "SSH_AUTH_SOCK") // agent sockets are out of sight
	path, argv, err := l.program(req, view.dir, env["PATH"], view.shows)
	if err != nil {
		return Command{}, err
	}
	limits, err := json.Marshal(l.config.Limits)
	if err != nil {
		return Command{}, err
	}

	args := slices.Concat([]string{"bwrap"}, isolation, view.mounts(l.self, l.config.Limits.Memory))
	if req.Network || l.config.SandboxNetwork {
		args = slices.Concat(args, []string{"--share-net"}, resolverMount())
	}
	args = append(args, "--remount-ro", "/", "--chdir", view.dir, "--", initPath, superviseStage, string(limits), path)
	disguised := env.list()
	for i, pair := range disguised {
		disguised[i] = envPrefix + pair
	}
	command := Command{Path: bwrap, Args: append(args, argv...), Env: disguised, Sandboxed: true}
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

// bubblewrap remembers a bwrap that has been seen to work. A failure is not
// remembered, so that installing it takes effect without a restart.
type bubblewrap struct {
	path atomic.Pointer[string]
}

func (b *bubblewrap) find() (string, error) {
	if path := b.path.Load(); path != nil {
		return *path, nil
	}
	if runtime.GOOS != "linux" {
		return "", errors.New("sandboxes need Linux")
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("sandboxes need bubblewrap 0.8 or later: install it with `apt install bubblewrap` or `dnf install bubblewrap`")
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	probe := slices.Concat(isolation, systemMounts(), []string{"--", "/bin/sh", "-c", ":"})
	if _, err := exec.CommandContext(ctx, path, probe...).Output(); err != nil {
		return "", fmt.Errorf("sandboxes need bubblewrap 0.8 or later and the right to make user namespaces, but %s fails: %w", path, complaint(err))
	}
	b.path.Store(&path)
	return path, nil
}
