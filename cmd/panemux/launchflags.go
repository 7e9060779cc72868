package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/launch"
)

type launchFlags struct {
	Shell     string `placeholder:"PATH" help:"The shell of sessions and commands (default: your account's)."`
	Workspace string `type:"path" placeholder:"DIR" help:"Where programs start (default: your home; with --sandbox, this directory)."`

	NoPromptMarks bool `help:"Start bash, zsh and fish without the hooks that mark their prompts and commands."`

	Sandbox          bool         `help:"Run every session and command in a sandbox, and keep file transfers in the workspace."`
	SandboxNetwork   bool         `help:"Give every sandbox the network."`
	SandboxHide      []string     `type:"path" sep:"none" placeholder:"PATH" help:"Hide this from sandboxes too. May be repeated."`
	SandboxMemory    sandboxLimit `default:"${sandbox_memory}" help:"MiB of memory for each sandboxed process."`
	SandboxProcesses sandboxLimit `default:"${sandbox_processes}" help:"Processes and threads in a sandbox. Linux exempts root."`
	SandboxOpenFiles sandboxLimit `default:"${sandbox_open_files}" help:"Open files for each sandboxed process."`
	SandboxFileSize  sandboxLimit `default:"${sandbox_file_size}" help:"MiB in any file that a sandbox writes."`
}

var launchDefaults = kong.Vars{
	"sandbox_memory":     fmt.Sprint(launch.DefaultLimits.Memory >> 20),
	"sandbox_processes":  fmt.Sprint(launch.DefaultLimits.Processes),
	"sandbox_open_files": fmt.Sprint(launch.DefaultLimits.OpenFiles),
	"sandbox_file_size":  fmt.Sprint(launch.DefaultLimits.FileSize >> 20),
}

// A sandboxLimit is never zero, which some would take for no limit and others for the default.
type sandboxLimit uint64

func (l *sandboxLimit) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 32)
	if err != nil || n == 0 {
		return fmt.Errorf("%q is not a number between 1 and %d", text, uint32(math.MaxUint32))
	}
	*l = sandboxLimit(n)
	return nil
}

// config hides secrets, of which some may be empty, from sandboxes.
func (f *launchFlags) config(dir stateDir, secrets ...string) launch.Config {
	return launch.Config{
		Shell: f.Shell, Workspace: f.Workspace, StateDir: string(dir), Hidden: slices.Concat(secrets, f.SandboxHide),
		PromptMarks: !f.NoPromptMarks, SandboxAll: f.Sandbox, SandboxNetwork: f.SandboxNetwork,
		Limits: launch.Limits{
			Memory: uint64(f.SandboxMemory) << 20, Processes: uint64(f.SandboxProcesses),
			OpenFiles: uint64(f.SandboxOpenFiles), FileSize: uint64(f.SandboxFileSize) << 20,
		},
	}
}
