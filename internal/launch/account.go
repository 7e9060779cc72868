package launch

import (
	"cmp"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
)

// account is the Unix user that the server runs as.
type account struct {
	name, home, shell string
}

// currentAccount works without a passwd entry too, as in a container run under an arbitrary uid.
func currentAccount() account {
	uid := strconv.Itoa(os.Getuid())
	entry, err := user.Current()
	if err != nil {
		entry = &user.User{Username: uid}
	}
	a := account{name: entry.Username, home: "/", shell: "/bin/sh"}
	if home := cmp.Or(os.Getenv("HOME"), entry.HomeDir); filepath.IsAbs(home) && exists(home) {
		a.home = filepath.Clean(home)
	}
	for _, shell := range []string{os.Getenv("SHELL"), passwdShell(uid), "/bin/bash"} {
		if usableShell(shell) {
			a.shell = shell
			break
		}
	}
	return a
}

// passwdShell returns the login shell of uid, which os/user does not report.
func passwdShell(uid string) string {
	passwd, _ := os.ReadFile("/etc/passwd") // without the file there is no entry
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[2] == uid {
			return fields[6]
		}
	}
	return ""
}

// usableShell turns down the programs that service accounts have in place of a shell.
func usableShell(path string) bool {
	if name := filepath.Base(path); !filepath.IsAbs(path) || name == "nologin" || name == "false" {
		return false
	}
	_, err := exec.LookPath(path)
	return err == nil
}
