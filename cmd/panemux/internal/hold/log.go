package hold

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/panemux/panemux/internal/vt"
)

const masked = "***"

func mask(text, token string) string {
	if !isSecret(token) {
		return text
	}
	return strings.ReplaceAll(text, token, masked)
}

// A jobLog takes what a program wrote to a terminal, and writes what it would have to a pipe, less the token.
// Nothing stops for a log that cannot be written: it keeps the first failure, and drops the rest.
type jobLog struct {
	out     io.Writer
	err     error
	queries vt.QueryFilter // The session has answered them, and a terminal that shows the log would again.
	stages  []replacer
}

func newJobLog(out io.Writer, token string) *jobLog {
	log := &jobLog{out: out, stages: []replacer{{old: []byte("\r\n"), new: []byte("\n")}}}
	if isSecret(token) {
		log.stages = append(log.stages, replacer{old: []byte(token), new: []byte(masked)})
	}
	return log
}

// write may hold the end of output back for the next call, unless it is the last.
func (l *jobLog) write(output []byte, last bool) {
	output = l.queries.Append(nil, output)
	for i := range l.stages {
		output = l.stages[i].replace(output, last)
	}
	if l.err == nil && len(output) > 0 {
		_, l.err = l.out.Write(output)
	}
}

// A replacer is bytes.ReplaceAll for text that comes in pieces.
type replacer struct {
	old, new []byte
	held     []byte // the start of old
}

func (r *replacer) replace(piece []byte, last bool) (replaced []byte) {
	text := slices.Concat(r.held, piece)
	for before, after, found := bytes.Cut(text, r.old); found; before, after, found = bytes.Cut(text, r.old) {
		replaced, text = append(append(replaced, before...), r.new...), after
	}
	n := min(len(text), len(r.old)-1)
	for n > 0 && (last || !bytes.HasSuffix(text, r.old[:n])) {
		n--
	}
	r.held = bytes.Clone(text[len(text)-n:])
	return append(replaced, text[:len(text)-n]...)
}
