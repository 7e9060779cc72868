package shell

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// Inspect describes pid. macOS does not say what a process waits for, so the terminal's modes decide alone.
func Inspect(pid int) Process {
	// The argument count, then the executable's path, padding, the arguments and the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return Process{}
	}
	count := int(binary.NativeEndian.Uint32(raw))
	executable, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return Process{Argv: words[:min(count, len(words))], waitsForInput: true, readsPlainly: strings.HasSuffix(executable, "/dash")}
}
