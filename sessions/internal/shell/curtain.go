package shell

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

// maxEcho is how much of the hidden output is kept to be searched for modes. The oldest goes first.
const maxEcho = 16 << 10

// modeChange matches what a line editor sends to hand the terminal over to a command: private modes,
// keypad, keyboard protocols and cursor shape. Unlike its echo, that must arrive.
var modeChange = regexp.MustCompile(`\x1b(?:\[\?[\d;]+[hl]|[=>]|\[[<=>][\d;]*[mu]|\[\d* q)`)

// Ready is what a shell reports once it waits for a job's script.
type Ready struct {
	status  int    // of the previous command
	flags   string // $-
	dialect string
	modes   []byte
}

// A Curtain hides the terminal's output from when a job is typed until its command is shown.
type Curtain struct {
	ready       chan Ready
	lifted      chan struct{}
	sentReady   bool
	echo        []byte
	seekReady   seeker
	seekVisible seeker
}

// Curtain returns a curtain for the job.
func (j Job) Curtain() *Curtain {
	return &Curtain{
		ready: make(chan Ready, 1), lifted: make(chan struct{}),
		seekReady: j.seek(readyMarker), seekVisible: j.seek(showMarker),
	}
}

// Ready receives once, when the shell waits for the script.
func (c *Curtain) Ready() <-chan Ready { return c.ready }

// Lifted is closed when the shell has taken the script.
func (c *Curtain) Lifted() <-chan struct{} { return c.lifted }

// Filter takes the next output. Once the curtain lifts, it returns the end of p that is to be seen,
// and must not be called again.
func (c *Curtain) Filter(p []byte) (visible []byte, lifted bool) {
	if !c.sentReady {
		before, value, after, found := c.seekReady.next(p)
		c.echo = append(c.echo, before...)
		c.echo = c.echo[max(0, len(c.echo)-maxEcho):]
		if !found {
			return nil, false
		}
		status, rest, _ := strings.Cut(value, ",")
		ready := Ready{modes: bytes.Join(modeChange.FindAll(c.echo, -1), nil)}
		ready.status, _ = strconv.Atoi(status) // 0 will do for a shell that has none yet
		ready.flags, ready.dialect, _ = strings.Cut(rest, ",")
		c.ready <- ready
		c.sentReady, p = true, after
	}
	_, _, visible, lifted = c.seekVisible.next(p)
	if lifted {
		close(c.lifted)
	}
	return visible, lifted
}
