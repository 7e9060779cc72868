package sessions

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLength = 100

// A Spec says what a session runs. It is stored with the session.
type Spec struct {
	Name string   `json:"name,omitempty"`
	Dir  string   `json:"dir,omitempty"`  // default: the workspace
	Argv []string `json:"argv,omitempty"` // default: a login shell
	Env  []string `json:"env,omitempty"`  // K=V
	Size Size     `json:"size"`           // default: 120x40

	Record    bool   `json:"record,omitempty"`
	NoArchive bool   `json:"no_archive,omitempty"` // keep none of its output on disk
	Sandbox   bool   `json:"sandbox,omitempty"`
	Network   bool   `json:"network,omitempty"` // inside the sandbox
	Host      bool   `json:"host,omitempty"`    // no sandbox, even if the server sandboxes everything
	Container string `json:"container,omitempty"`

	// PairedWith is the id of the session that this one is the paired shell of.
	PairedWith string `json:"paired_with,omitempty"`
	// AgentSocket is where SSH_AUTH_SOCK leads until a viewer brings an agent.
	AgentSocket string `json:"-"`
	// Display is what the program is told of its terminal, until a viewer comes.
	Display Display `json:"-"`
	// Stdin, if set, is what this one run of the program reads in place of its terminal. It needs a keeper of this release.
	Stdin *os.File `json:"-"`
	// Replaces is an exited session that is removed once this one has started. This one
	// may take its name, and takes its paired shells, and what it showed as history.
	Replaces *Session `json:"-"`
}

func (s Spec) validate() error {
	for _, variable := range s.Env {
		if strings.Index(variable, "=") < 1 {
			return fmt.Errorf("environment variable %q is not NAME=VALUE", variable)
		}
	}
	if err := validateName(s.Name); err != nil {
		return err
	}
	return s.Size.Validate()
}

// validateName keeps names fit to print on a terminal and to pass as an argument.
func validateName(name string) error {
	switch {
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Errorf("a name has at most %d characters", maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("name %q has a character that cannot be shown", name)
	case strings.HasPrefix(name, "-") || name != strings.TrimSpace(name):
		return errors.New("a name cannot start with a dash, or start or end with a space")
	}
	return nil
}
