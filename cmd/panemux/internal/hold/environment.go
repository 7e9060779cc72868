package hold

import (
	"os"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/launch"
	"github.com/panemux/panemux/keys"
)

// TakeEnvironment returns the job's variables, less any that holds token. It takes those and panemux's own
// out of this process, so that they neither configure the job's server nor reach what that starts.
func TakeEnvironment(token string) (job []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		secret := name == "PANEMUX_JOIN_TOKEN" || isSecret(token) && strings.Contains(value, token)
		if secret || strings.HasPrefix(name, "PANEMUX_") {
			_ = os.Unsetenv(name) // It fails only on Windows.
		}
		if !secret && name != "" && name != variable {
			job = append(job, variable)
		}
	}
	return without(job, "PANEMUX_SESSION", "PANEMUX_STATE_DIR") // Its sessions have their own.
}

// isSecret is false for what was given as a token by mistake, which may be as common as "1".
func isSecret(token string) bool {
	return strings.HasPrefix(token, keys.TokenPrefix) && token != keys.TokenPrefix
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

// stepEnvironment turns off the pagers, which would wait for a key now that the step has a terminal.
func stepEnvironment(job []string) []string {
	env := slices.Clone(job)
	for _, name := range launch.PagerVariables() {
		env = append(env, name+"=cat")
	}
	return env
}

// shellEnvironment leaves out what the job says of its terminal, such as TERM=dumb: a person is to use this one.
func shellEnvironment(job []string) []string { return without(job, "TERM", "COLUMNS", "LINES") }
