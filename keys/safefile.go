package keys

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds each file that the store reads: about 20,000 RSA keys.
const maxFileSize = 16 << 20

// readTrusted reads a file that no other user may write.
func readTrusted(path string) ([]byte, error) { return readChecked(path, checkOwner) }

// readSecret reads a file that no other user may read or write.
func readSecret(path string) ([]byte, error) {
	return readChecked(path, func(path string, info fs.FileInfo) error {
		if info.Mode()&0o077 != 0 {
			return fmt.Errorf("%s is open to other users; run chmod 600 on it", path)
		}
		return checkOwner(path, info)
	})
}

func readChecked(path string, check func(string, fs.FileInfo) error) ([]byte, error) {
	// Without O_NONBLOCK, a named pipe in the file's place would hang every login.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	if err := check(path, info); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(f, maxFileSize))
}

// checkWriters fails if another user could change what is at path.
func checkWriters(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return checkOwner(path, info)
}

// checkOwner is sshd's StrictModes, with two allowances: a sticky directory such as /tmp,
// where nobody can replace another's file, and write access for the user's private group.
func checkOwner(path string, info fs.FileInfo) error {
	stat, mode := info.Sys().(*syscall.Stat_t), info.Mode()
	switch {
	case stat.Uid != 0 && int(stat.Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user (uid %d)", path, stat.Uid)
	case mode.IsDir() && mode&fs.ModeSticky != 0:
		return nil
	case mode&0o002 != 0, mode&0o020 != 0 && strconv.Itoa(int(stat.Gid)) != privateGroup():
		return fmt.Errorf("%s is writable by other users; run chmod go-w on it", path)
	}
	return nil
}

// privateGroup is the id of the user's primary group if it bears the user's
// name, as on systems whose default umask is 002; otherwise it is empty.
var privateGroup = sync.OnceValue(func() string {
	account, err := user.Current()
	if err != nil {
		return ""
	}
	if group, err := user.LookupGroupId(account.Gid); err != nil || group.Name != account.Username {
		return ""
	}
	return account.Gid
})

func decodeText(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text), err
}
