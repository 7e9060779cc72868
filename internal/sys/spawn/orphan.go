package spawn

import (
	"os/exec"
	"syscall"
)

// Orphan returns a command that starts argv in a Unix session of its own, and exits at once. That puts
// argv beyond whatever ends this process's tree: closing the session that it runs in, for one.
func Orphan(argv []string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$@" &`, "sh"}, argv...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
