package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// otherWaits matches the kernel functions in which a shell waits for something other than a key.
	otherWaits = regexp.MustCompile(`do_wait|sigsuspend|sigtimedwait|pipe_|nanosleep|futex|wait_for_partner`)
	// oneByteRead matches a system call on standard input with a count of 1: the read builtin, as the parser takes whole lines.
	oneByteRead = regexp.MustCompile(`^\d+ 0x0 \S+ 0x1 `)
)

// Inspect describes pid. What the kernel withholds, as Yama does the system call, counts as waiting for a command.
func Inspect(pid int) Process {
	dir := fmt.Sprintf("/proc/%d/", pid)
	read := func(name string) string {
		text, _ := os.ReadFile(dir + name)
		return string(text)
	}
	executable, _ := os.Readlink(dir + "exe")
	return Process{
		Argv:          strings.Split(strings.TrimRight(read("cmdline"), "\x00"), "\x00"),
		waitsForInput: strings.Contains(read("status"), "\nState:\tS") && !otherWaits.MatchString(read("wchan")),
		readsPlainly:  strings.HasPrefix(filepath.Base(executable), "dash") && !oneByteRead.MatchString(read("syscall")),
	}
}
