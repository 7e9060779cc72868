package launch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const probeTimeout = 30 * time.Second

// isolation is what every sandbox gets. Root would keep its capabilities unless told to drop them.
//
// Two usual options are absent. --die-with-parent would end sessions with the keeper, and
// --new-session would take away job control; it protects a terminal shared with the outside, and we share none.
var isolation = []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--as-pid-1"}

// appArmorSwitch holds 1 where only programs with an AppArmor profile may use user namespaces, as on Ubuntu 24.04.
var appArmorSwitch = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

// bubblewrap is a bwrap that has been seen to work.
type bubblewrap struct {
	path string
	// enclosed is set for one older than 0.8, which has to run in an enclosure.
	enclosed bool
	self     string
	tmpSize  uint64
}

// bubblewrap remembers no failure, so that installing it takes effect without a restart.
func (l *Launcher) bubblewrap() (*bubblewrap, error) {
	if b := l.bwrap.Load(); b != nil {
		return b, nil
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("sandboxes need Linux")
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("sandboxes need bubblewrap: install it with `apt install bubblewrap` or `dnf install bubblewrap`")
	}
	b := &bubblewrap{path: path, self: l.self, tmpSize: l.config.Limits.Memory}
	if err := b.probe(); err != nil {
		return nil, fmt.Errorf("sandboxes need the right to make user namespaces, but %s fails: %w%s", path, complaint(err), appArmorAdvice(l.self))
	}
	l.bwrap.Store(b)
	return b, nil
}

func (b *bubblewrap) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	help, err := exec.CommandContext(ctx, b.path, "--help").Output()
	if err != nil {
		return err
	}
	b.enclosed = !bytes.Contains(help, []byte("--disable-userns"))
	args := b.args(append(systemMounts(), "--", "/bin/sh", "-c", ":"))
	_, err = exec.CommandContext(ctx, b.path, args[1:]...).Output()
	return err
}

// args returns the command line of a sandbox that has these options besides isolation.
func (b *bubblewrap) args(options []string) []string {
	if b.enclosed {
		return enclose(b.self, b.tmpSize, slices.Concat([]string{b.path}, isolation, options))
	}
	return slices.Concat([]string{"bwrap"}, isolation, []string{"--disable-userns"}, options)
}

// temporaryMounts makes each of dirs empty, in memory and of bounded size.
func (b *bubblewrap) temporaryMounts(dirs [temporaryDirs]string) []string {
	var args []string
	for i, dir := range dirs {
		if b.enclosed {
			args = append(args, "--bind", enclosureDir(i), dir)
		} else {
			args = append(args, "--size", strconv.FormatUint(b.tmpSize, 10), "--tmpfs", dir)
		}
	}
	return args
}

// appArmorAdvice is empty unless AppArmor may be why self cannot make a sandbox.
func appArmorAdvice(self string) string {
	if state, _ := os.ReadFile(appArmorSwitch); strings.TrimSpace(string(state)) != "1" {
		return ""
	}
	profile := filepath.Join(filepath.Dir(self), "../share/panemux/apparmor-profile")
	if !exists(profile) {
		profile = "packaging/apparmor-profile from the source, with the path " + self + " in it,"
	}
	return "; AppArmor restricts them here: as root, copy " + profile + " to /etc/apparmor.d/panemux and run " +
		"`apparmor_parser -r /etc/apparmor.d/panemux`; then run `panemux stop --close-sessions` and start the server again"
}
