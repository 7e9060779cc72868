package main

import (
	"slices"

	"github.com/panemux/panemux/internal/launch"
)

type launchFlags struct {
	Shell          string `placeholder:"PATH" help:"The shell of sessions and commands (default: your account's)."`
	Workspace      string `type:"path" placeholder:"DIR" help:"Where programs start (default: your home; with --sandbox, this directory)."`
	Sandbox        bool   `help:"Run every session and command in a sandbox."`
	SandboxNetwork bool   `help:"Give every sandbox the network."`
}

// config hides secrets, of which some may be empty, from sandboxes.
func (f *launchFlags) config(dir stateDir, secrets ...string) launch.Config {
	return launch.Config{
		Shell: f.Shell, StateDir: string(dir), Hidden: slices.DeleteFunc(secrets, func(path string) bool { return path == "" }),
		SandboxAll: f.Sandbox, SandboxNetwork: f.SandboxNetwork, Workspace: f.Workspace,
	}
}
