package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	engineTimeout = 10 * time.Second

	// The engines hold back the first of these keys until the next arrives, and by default that is Ctrl-P.
	engineDetachKeys = `ctrl-\,ctrl-^`

	// containerShell runs in the container's sh. It finds the user's shell (the passwd entry, $SHELL,
	// bash, sh) and hands it its own arguments. It uses only builtins and id, as images may have little else.
	containerShell = `uid=$(id -u 2>/dev/null) entry=
if [ -r /etc/passwd ]; then
	while IFS=: read -r _ _ id _ _ _ shell || [ -n "$id" ]; do
		if [ "$id" = "$uid" ]; then entry=$shell; break; fi
	done </etc/passwd
fi
for shell in "$entry" "$SHELL" bash /bin/sh; do
	case $shell in '' | */nologin | */false) continue ;; esac
	shell=$(command -v "$shell") && [ -x "$shell" ] && export SHELL="$shell" && exec "$shell" "$@"
done
echo 'panemux: the container has no shell' >&2
exit 127`
)

var containerName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`)

// inContainer runs req through a container engine's exec. The directory and variables are the container's.
func (l *Launcher) inContainer(req Request) (Command, error) {
	if !containerName.MatchString(req.Container) {
		return Command{}, fmt.Errorf("%q is not a container's name or id", req.Container)
	}
	engine, err := l.engineRunning(req.Container)
	if err != nil {
		return Command{}, err
	}
	args := []string{filepath.Base(engine), "exec", "--interactive", "--detach-keys=" + engineDetachKeys}
	if req.Term != "" {
		args = append(args, "--tty")
	}
	if req.Dir != "" {
		args = append(args, "--workdir="+req.Dir)
	}
	env := environment{"LANG": "C.UTF-8"}
	env.setTerminal(req.Term)
	env.add(req.Env)
	delete(env, "SSH_AUTH_SOCK") // a path on the host
	for _, pair := range env.list() {
		args = append(args, "--env="+pair)
	}
	args = append(args, req.Container)
	switch {
	case len(req.Argv) > 0:
		args = append(args, req.Argv...)
	case req.Line != "":
		args = append(args, "sh", "-c", containerShell, "sh", "-c", req.Line)
	default:
		args = append(args, "sh", "-c", containerShell, "sh", "-l")
	}
	return Command{Path: engine, Args: args, Env: l.hostEnvironment(req.Term).list()}, nil
}

// engineRunning returns the path of the first engine under which the container is running.
func (l *Launcher) engineRunning(container string) (string, error) {
	var reasons []string
	for _, name := range []string{"docker", "podman"} {
		engine, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if err = l.checkRunning(engine, container); err == nil {
			return engine, nil
		}
		reasons = append(reasons, name+": "+err.Error())
	}
	reason := cmp.Or(strings.Join(reasons, "; "), "neither docker nor podman is installed")
	return "", fmt.Errorf("cannot enter the container %q: %s", container, reason)
}

func (l *Launcher) checkRunning(engine, container string) error {
	state, err := l.askEngine(engine, "container", "inspect", "--format={{.State.Running}}", container)
	if err == nil && state != "true" {
		return errors.New("it is not running")
	}
	return err
}

// askEngine runs a short command of engine's, and returns what it printed.
func (l *Launcher) askEngine(engine string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, engine, args...)
	cmd.Env = l.hostEnvironment("").list()
	cmd.WaitDelay = time.Second
	answer, err := cmd.Output()
	if ctx.Err() != nil {
		return "", fmt.Errorf("no answer within %v", engineTimeout)
	}
	return strings.TrimSpace(string(answer)), complaint(err)
}

// complaint turns the failure of [exec.Cmd.Output] into what the program said, on one line.
func complaint(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return err
}
