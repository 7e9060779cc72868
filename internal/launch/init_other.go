//go:build !linux

package launch

import "errors"

func guardSupervisor() error { return errors.ErrUnsupported }

func canMakeUserNamespace() bool { return false }

func execEnclosed(string, []string) error { return errors.ErrUnsupported }
