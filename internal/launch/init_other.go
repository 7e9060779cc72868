//go:build !linux

package launch

import "errors"

func guardSupervisor() error { return errors.ErrUnsupported }
