package launch

import (
	"slices"
	"strconv"
)

// Before 0.8, bubblewrap can neither forbid user namespaces nor bound a temporary directory. So it is
// run in an enclosure: user and mount namespaces, made by another bubblewrap, in which this executable
// sees to both first. The sandbox has no power over the enclosure, and cannot undo either.
const (
	// enclosureRoot is covered by the enclosure's own files. No sandbox is shown the host's.
	enclosureRoot = "/sys"
	// enclosurePath is this executable, run as `enclosure SIZE BWRAP ARGS...`. As for initPath, the arguments only grow.
	enclosurePath = enclosureRoot + "/panemux-enclosure"

	// temporaryDirs counts /tmp, /var/tmp, /dev/shm and the home.
	temporaryDirs = 4
)

// enclosureDir is where the enclosure has the file system for one of the temporary directories.
func enclosureDir(i int) string { return enclosureRoot + "/" + strconv.Itoa(i) }

// enclose returns the command line that runs sandbox, a bubblewrap's, in an enclosure.
func enclose(self string, tmpSize uint64, sandbox []string) []string {
	return slices.Concat([]string{
		"bwrap", "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/", "--tmpfs", enclosureRoot,
		"--ro-bind", self, enclosurePath, "--", enclosurePath, strconv.FormatUint(tmpSize, 10),
	}, sandbox)
}
