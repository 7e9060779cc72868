package sshd

import (
	"net"
	"time"
)

// disabledChar turns a terminal's control character off.
const disabledChar = 0xff

// acknowledgeNow does nothing: macOS has no TCP_QUICKACK.
func acknowledgeNow(net.Conn) {}

// unacknowledgedFor is always zero, which leaves it to macOS to give up sending.
func unacknowledgedFor(net.Conn) time.Duration { return 0 }
