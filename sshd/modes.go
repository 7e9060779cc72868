package sshd

import (
	"os"

	"golang.org/x/crypto/cryptobyte"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/sys/pty"
)

// The terminal modes of RFC 4254, section 8, that mean something to a pty.
var (
	controlChars = map[uint8]int{
		gossh.VINTR: unix.VINTR, gossh.VQUIT: unix.VQUIT, gossh.VERASE: unix.VERASE, gossh.VKILL: unix.VKILL,
		gossh.VEOF: unix.VEOF, gossh.VEOL: unix.VEOL, gossh.VEOL2: unix.VEOL2, gossh.VSTART: unix.VSTART,
		gossh.VSTOP: unix.VSTOP, gossh.VSUSP: unix.VSUSP, gossh.VREPRINT: unix.VREPRINT,
		gossh.VWERASE: unix.VWERASE, gossh.VLNEXT: unix.VLNEXT, gossh.VDISCARD: unix.VDISCARD,
	}
	inputFlags = map[uint8]uint32{
		gossh.IGNPAR: unix.IGNPAR, gossh.PARMRK: unix.PARMRK, gossh.INPCK: unix.INPCK, gossh.ISTRIP: unix.ISTRIP,
		gossh.INLCR: unix.INLCR, gossh.IGNCR: unix.IGNCR, gossh.ICRNL: unix.ICRNL, gossh.IXON: unix.IXON,
		gossh.IXANY: unix.IXANY, gossh.IXOFF: unix.IXOFF, gossh.IMAXBEL: unix.IMAXBEL, gossh.IUTF8: unix.IUTF8,
	}
	localFlags = map[uint8]uint32{
		gossh.ISIG: unix.ISIG, gossh.ICANON: unix.ICANON, gossh.ECHO: unix.ECHO, gossh.ECHOE: unix.ECHOE,
		gossh.ECHOK: unix.ECHOK, gossh.ECHONL: unix.ECHONL, gossh.NOFLSH: unix.NOFLSH, gossh.TOSTOP: unix.TOSTOP,
		gossh.IEXTEN: unix.IEXTEN, gossh.ECHOCTL: unix.ECHOCTL, gossh.ECHOKE: unix.ECHOKE, gossh.PENDIN: unix.PENDIN,
	}
	outputFlags = map[uint8]uint32{
		gossh.OPOST: unix.OPOST, gossh.ONLCR: unix.ONLCR, gossh.OCRNL: unix.OCRNL,
		gossh.ONOCR: unix.ONOCR, gossh.ONLRET: unix.ONLRET,
	}
)

// applyModes gives tty the modes that a pty request lists.
func applyModes(tty *os.File, modes cryptobyte.String) error {
	// Opcodes from this one on have arguments of unknown length, so the list ends there, as at 0.
	const firstUndefined = 160
	return pty.Control(tty, func(fd int) error {
		termios, err := unix.IoctlGetTermios(fd, pty.GetTermios)
		if err != nil {
			return err
		}
		var opcode uint8
		var value uint32
		for modes.ReadUint8(&opcode) && opcode != 0 && opcode < firstUndefined && modes.ReadUint32(&value) {
			setMode(termios, opcode, value)
		}
		return unix.IoctlSetTermios(fd, pty.SetTermios, termios)
	})
}

func setMode(termios *unix.Termios, opcode uint8, value uint32) {
	const noChar = 255
	if index, ok := controlChars[opcode]; ok {
		if value == noChar {
			value = disabledChar
		}
		termios.Cc[index] = uint8(value)
	}
	setFlag(&termios.Iflag, inputFlags[opcode], value != 0)
	setFlag(&termios.Lflag, localFlags[opcode], value != 0)
	setFlag(&termios.Oflag, outputFlags[opcode], value != 0)
}

// setFlag is generic because the flags have 32 bits on Linux and 64 on macOS.
func setFlag[Flags uint32 | uint64](flags *Flags, bit uint32, on bool) {
	if on {
		*flags |= Flags(bit)
	} else {
		*flags &^= Flags(bit)
	}
}
