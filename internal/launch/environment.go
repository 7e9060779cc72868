package launch

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// The variables that describe the server itself, or the terminal, login or service it was started from.
var (
	serverOnlyPrefixes = []string{
		"PANEMUX_", "SSH_", "TMUX", "ZELLIJ", "TERM_", "LC_TERMINAL", "VTE_", "KITTY_", "ITERM_", "WEZTERM_",
		"GHOSTTY_", "ALACRITTY_", "KONSOLE_", "VSCODE_", "LISTEN_FD", "WATCHDOG_",
	}
	serverOnlyNames = []string{
		"TERM", "TERMCAP", "COLORTERM", "COLUMNS", "LINES", "STY", "WINDOW", "WINDOWID", "GPG_TTY",
		"PWD", "OLDPWD", "SHLVL", "_", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "MAKE_TERMOUT", "MAKE_TERMERR",
		"NOTIFY_SOCKET", "LISTEN_PID", "INVOCATION_ID", "JOURNAL_STREAM",
	}
)

// PagerVariables choose a pager. All but the first win over PAGER, or over a program's own settings.
func PagerVariables() []string {
	return []string{"PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER", "GH_PAGER", "AWS_PAGER", "BAT_PAGER", "PSQL_PAGER"}
}

// AcceptedFromClient reports whether a remote client may set the variable name.
// These describe its language and terminal; none of them makes a program load or run anything.
func AcceptedFromClient(name string) bool {
	switch name {
	case "LANG", "LANGUAGE", "TZ", "COLORTERM", "NO_COLOR", "GIT_PROTOCOL":
		return true
	}
	return strings.HasPrefix(name, "LC_") && !strings.ContainsAny(name, "=\x00")
}

// FromClient returns the variables of env that a remote client may set, and any that are named in also.
func FromClient(env []string, also ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !AcceptedFromClient(name) && !slices.Contains(also, name)
	})
}

func serverOnly(name string) bool {
	return slices.Contains(serverOnlyNames, name) ||
		slices.ContainsFunc(serverOnlyPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func hasVariable(pairs []string, name string) bool {
	return slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

type environment map[string]string

// add sets each NAME=value pair.
func (e environment) add(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e[name] = value
	}
}

func (e environment) list() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

func (e environment) setTerminal(term string) {
	if term != "" {
		e["TERM"], e["COLORTERM"] = term, "truecolor"
	}
}

// ensureUTF8 leaves a UTF-8 locale alone and replaces any other: sessions speak UTF-8 only.
func (e environment) ensureUTF8() {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if !strings.Contains(strings.ReplaceAll(strings.ToLower(e[name]), "-", ""), "utf8") {
			delete(e, name)
		}
	}
	fallback := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		fallback = "en_US.UTF-8"
	}
	e["LANG"] = cmp.Or(e["LANG"], fallback)
}

// baseEnvironment is what every program gets, on top of those of the server's variables that inherit accepts.
func (l *Launcher) baseEnvironment(term string, inherit func(name string) bool) environment {
	env := environment{}
	env.add(os.Environ())
	maps.DeleteFunc(env, func(name, _ string) bool { return serverOnly(name) || !inherit(name) })
	env.ensureUTF8()
	env.setTerminal(term)
	env["PATH"] = l.searchPath()
	env["HOME"] = l.account.home
	env["USER"], env["LOGNAME"] = l.account.name, l.account.name
	env["SHELL"] = l.Shell()
	return env
}

func (l *Launcher) hostEnvironment(term string) environment {
	env := l.baseEnvironment(term, anywhere)
	if l.config.StateDir != "" {
		env["PANEMUX_STATE_DIR"] = l.config.StateDir
	}
	return env
}

// searchPath is the server's PATH, and then the directory of this executable so that sessions can run verbs.
func (l *Launcher) searchPath() string {
	path := cmp.Or(os.Getenv("PATH"), defaultPath)
	if dir := filepath.Dir(l.self); !slices.Contains(filepath.SplitList(path), dir) {
		path += string(filepath.ListSeparator) + dir
	}
	return path
}
