package launch

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/sys/atomicfile"
	"github.com/panemux/panemux/internal/sys/quote"
)

var (
	//go:embed marks/marks.bash
	bashScript []byte
	//go:embed marks/marks.zsh
	zshScript []byte
	//go:embed marks/marks.fish
	fishScript []byte
)

// keptPrefix, before a variable's name, holds the value that the script is to give back to it.
const keptPrefix = "_panemux_kept_"

var (
	// plainOption matches the options that leave a shell interactive, with its usual start-up files.
	plainOption = regexp.MustCompile(`^(?:-[il]+|--login|--interactive)$`)
	// posixSensitive matches the variables that put bash in a mode of the user's, or that it would not import in POSIX mode.
	posixSensitive = regexp.MustCompile(`^(?:POSIXLY_CORRECT|POSIX_PEDANTIC|SHELLOPTS|BASHOPTS|BASH_FUNC_\w*[^\w%(].*)$`)

	// zsh reads these before our script, while ZDOTDIR is not the user's.
	systemZshenvs = []string{"/etc/zshenv", "/etc/zsh/zshenv"}
	usesZdotdir   = regexp.MustCompile(`(?m)^[^#\n]*ZDOTDIR`)
)

// An invocation is a program that is about to be started.
type invocation struct {
	path string
	args []string
	env  environment
}

func (l *Launcher) marksDir() string { return filepath.Join(l.config.StateDir, "shell") }

// markPrompts makes bash, zsh or fish mark its prompts and commands with OSC 133, and reports whether it did.
// The shell gets a script of ours in marksDir, which it sees as seenAs. That puts back what was changed to have it read,
// reads the user's own files, and adds hooks beside theirs. In any doubt, or if the script cannot be written, p is left alone.
func (l *Launcher) markPrompts(req Request, p *invocation, seenAs string) bool {
	unusual := slices.ContainsFunc(p.args[1:], func(arg string) bool { return !plainOption.MatchString(arg) })
	if !l.config.PromptMarks || l.config.StateDir == "" || req.Term == "" || unusual {
		return false
	}
	var file string
	var script []byte
	var load func(path string)
	switch name := filepath.Base(p.path); {
	case name == "bash" && p.isUsualBash():
		file, script, load = "marks.bash", bashScript, p.loadInBash
	case name == "zsh" && !systemUsesZdotdir():
		file, script, load = ".zshenv", zshScript, p.loadInZsh
	case name == "fish":
		file, script, load = "marks.fish", fishScript, p.loadInFish
	default:
		return false
	}
	if storeScript(filepath.Join(l.marksDir(), file), script) != nil {
		return false
	}
	load(filepath.Join(seenAs, file))
	return true
}

func (p *invocation) isUsualBash() bool {
	fromApple := runtime.GOOS == "darwin" && p.path == "/bin/bash" // It ignores ENV, and is too old for the hooks.
	return !fromApple && !slices.ContainsFunc(slices.Collect(maps.Keys(p.env)), posixSensitive.MatchString)
}

func systemUsesZdotdir() bool {
	return slices.ContainsFunc(systemZshenvs, func(path string) bool {
		text, _ := os.ReadFile(path) // A system has one of them at most.
		return usesZdotdir.Match(text)
	})
}

func (p *invocation) loadInBash(script string) {
	asksForLogin := func(option string) bool { return strings.Contains(option, "l") }
	if !strings.HasPrefix(p.args[0], "-") && !slices.ContainsFunc(p.args[1:], asksForLogin) {
		p.addOptions("--rcfile", script)
		return
	}
	// A login shell ignores --rcfile. In POSIX mode it reads only the file that ENV expands to.
	p.borrow("ENV", "$_panemux_script")
	p.env["POSIXLY_CORRECT"], p.env["_panemux_script"] = "y", script
}

func (p *invocation) loadInZsh(script string) { p.borrow("ZDOTDIR", filepath.Dir(script)) }

func (p *invocation) loadInFish(script string) { p.addOptions("-C", "source "+quote.Word(script)) }

func (p *invocation) addOptions(options ...string) {
	p.args = slices.Concat(p.args[:1], options, p.args[1:])
}

func (p *invocation) borrow(name, value string) {
	if own, set := p.env[name]; set {
		p.env[keptPrefix+name] = own
	}
	p.env[name] = value
}

// storeScript checks the file each time, since a shell that found it missing would read no start-up files at all.
func storeScript(path string, script []byte) error {
	if stored, err := os.ReadFile(path); err == nil && bytes.Equal(stored, script) {
		return nil
	}
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return atomicfile.Write(path, script)
}
