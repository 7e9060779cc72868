package main

import (
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/cmd/panemux/internal/config"
)

// configure fills in, from the configuration file, whatever no flag or variable has set.
func (c *serveCommand) configure(parsed *kong.Context) (*config.File, error) {
	path := c.Config
	if path == "" {
		path = config.DefaultPath()
		if _, err := os.Lstat(path); err != nil {
			return new(config.File), nil
		}
	}
	file, err := config.Read(path)
	if err != nil {
		return nil, err
	}
	// A flag that has no variable says how to start this once, and is no setting.
	settings := slices.DeleteFunc(slices.Clone(parsed.Selected().Flags), func(flag *kong.Flag) bool {
		return len(flag.Envs) == 0 || flag.Name == "config"
	})
	return file, file.Apply(parsed, settings)
}

// secretFiles are hidden from sandboxes. One that could write a configuration would choose how the next server runs.
func (c *serveCommand) secretFiles() []string {
	files := []string{c.AuthorizedKeys, c.TLSKey, c.JoinTokenFile, c.OIDCClientSecretFile, c.HostKey, c.NATSCreds, c.NATSKey, config.DefaultPath()}
	if info, err := os.Stat(c.Config); err == nil && info.Mode().IsRegular() { // It may be /dev/null.
		files = append(files, c.Config)
	}
	return files
}
