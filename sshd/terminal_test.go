package sshd

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

func TestACommandLearnsTheSizeInPixels(t *testing.T) {
	d := openDoor(t)
	session := must(d.login(d.owner).NewSession())(t)
	check(t, session.RequestPty("xterm", 24, 80, nil)) // which sends 8 pixels for each cell
	stdout := must(session.StdoutPipe())(t)
	must(session.StdinPipe())(t)
	check(t, session.Start("tty; cat"))
	name := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))(t))
	tty := must(os.OpenFile(name, os.O_RDONLY|syscall.O_NOCTTY, 0))(t)
	defer tty.Close()
	window := func() unix.Winsize { return *must(unix.IoctlGetWinsize(int(tty.Fd()), unix.TIOCGWINSZ))(t) }
	expect(t, "the window", window(), unix.Winsize{Col: 80, Row: 24, Xpixel: 640, Ypixel: 192})

	must(session.SendRequest("window-change", false, gossh.Marshal(struct{ Cols, Rows, Width, Height uint32 }{90, 30, 900, 600})))(t)
	eventually(t, "the window changes", func() bool { return window() == unix.Winsize{Col: 90, Row: 30, Xpixel: 900, Ypixel: 600} })
}
