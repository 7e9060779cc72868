package shell

import "strconv"

// Output picks a job's own output and status out of all that the terminal shows.
type Output struct {
	started    bool
	start, end seeker
}

// Output returns a reader for the job's results. Feed it from before the job is typed.
func (n Name) Output() *Output {
	return &Output{start: n.seek(startMarker), end: n.seek(endMarker)}
}

// Rest is Output for a stream that is taken up after the command has begun.
func (n Name) Rest() *Output { return &Output{started: true, end: n.seek(endMarker)} }

// Settled reports whether Rest could take over from here: the command has begun, and no bytes are held back.
func (o *Output) Settled() bool { return o.started && len(o.end.held) == 0 }

// Next takes the terminal's next bytes and returns those that the command wrote.
// Once it reports done, it must not be called again.
func (o *Output) Next(p []byte) (written []byte, status int, done bool) {
	// The end is sought first, since an early Ctrl-C can keep the start marker from being printed.
	written, value, _, done := o.end.next(p)
	if !o.started {
		_, _, written, o.started = o.start.next(written)
	}
	status, _ = strconv.Atoi(value) // the shell wrote it from $?
	return written, status, done
}

// Started reports whether the shell has begun the command.
func (o *Output) Started() bool { return o.started }
