package sftp

import (
	"fmt"
	"io/fs"
	"os/user"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Options are those of OpenSSH's internal-sftp. The zero value allows everything.
type Options struct {
	// Dir is where relative paths start, if not at home. It is for the caller to apply.
	Dir string

	readOnly        bool
	umask           *fs.FileMode // nil leaves the process's own
	allowed, denied []string     // patterns for the names of requests
}

// ParseOptions reads the arguments of internal-sftp, as getopt would.
func ParseOptions(args []string, home string) (Options, error) {
	var o Options
	for len(args) > 0 {
		letters, ok := strings.CutPrefix(args[0], "-")
		if !ok || letters == "" {
			return Options{}, fmt.Errorf("internal-sftp takes only options, and %q is none", args[0])
		}
		for args = args[1:]; letters != ""; {
			letter, value := letters[0], ""
			if letters = letters[1:]; strings.IndexByte("dflPpu", letter) >= 0 {
				switch {
				case letters != "":
					value, letters = letters, ""
				case len(args) > 0:
					value, args = args[0], args[1:]
				default:
					return Options{}, fmt.Errorf("internal-sftp -%c needs a value", letter)
				}
			}
			if err := o.set(letter, value, home); err != nil {
				return Options{}, err
			}
		}
	}
	return o, nil
}

func (o *Options) set(letter byte, value, home string) error {
	switch letter {
	case 'R':
		o.readOnly = true
	case 'd':
		o.Dir = expandDir(value, home)
	case 'u':
		mask, err := strconv.ParseUint(value, 8, 9)
		if err != nil {
			return fmt.Errorf("internal-sftp -u needs an octal umask, and %q is none", value)
		}
		o.umask = new(fs.FileMode(mask))
	case 'p':
		o.allowed = strings.Split(value, ",")
	case 'P':
		o.denied = strings.Split(value, ",")
	case 'e', 'f', 'l': // These direct OpenSSH's log. Transfers are always in the audit log.
	default:
		return fmt.Errorf("internal-sftp has no option -%c", letter)
	}
	return nil
}

func expandDir(dir, home string) string {
	name := ""
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = "%d" + dir[1:]
	}
	return strings.NewReplacer("%%", "%", "%d", home, "%u", name).Replace(dir)
}

func (o Options) permit(r request) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, r.name) // a bad pattern matches nothing
		return matched
	}
	if o.readOnly && r.effect == changes || slices.ContainsFunc(o.denied, matches) {
		return false
	}
	return o.allowed == nil || slices.ContainsFunc(o.allowed, matches)
}
