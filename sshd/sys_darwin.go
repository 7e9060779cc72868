package sshd

import "net"

// disabledChar turns a terminal's control character off.
const disabledChar = 0xff

// acknowledgeNow does nothing: macOS has no TCP_QUICKACK.
func acknowledgeNow(net.Conn) {}
