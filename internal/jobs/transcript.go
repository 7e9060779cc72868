package jobs

import (
	"fmt"
	"sync"
	"unicode/utf8"
)

const (
	// truncatedLength is the most characters of output that a reply has unless it asks for all.
	truncatedLength = 30_000

	// A transcript keeps this much of each end of an output.
	shortTranscript = truncatedLength * utf8.UTFMax
	longTranscript  = 16 << 20

	omission = "\n[... output truncated ...]\n"
)

// A Transcript holds the beginning and the end of a command's output. It must be written whole characters.
type Transcript struct {
	keep int // bytes of each end

	mu         sync.Mutex
	head, tail []byte
	total      int           // bytes written, kept or not
	changed    chan struct{} // closed at the next write; nil if nobody waits
}

func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += len(p)
	if len(t.head) < t.keep {
		t.head = append(t.head, p...)
	} else if t.tail = append(t.tail, p...); len(t.tail) > t.keep {
		t.tail = fromCharacter(t.tail[len(t.tail)-t.keep:])
	}
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
	return len(p), nil
}

// fromCharacter drops the remains of a character from the front of text.
func fromCharacter(text []byte) []byte {
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// Since returns the output after offset, with a mark where some is gone, and the offset of its end.
func (t *Transcript) Since(offset int) (text string, end int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text = string(t.head[min(offset, len(t.head)):])
	tailStart := t.total - len(t.tail)
	if max(offset, len(t.head)) < tailStart {
		text += omission
	}
	return text + string(t.tail[max(offset-tailStart, 0):]), t.total
}

// Length counts the bytes written, kept or not.
func (t *Transcript) Length() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

// Watch returns a channel that is closed at the next write.
func (t *Transcript) Watch() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.changed
}

// Text returns the output, within truncatedLength if asked, and a hint if that is not all of it.
func (t *Transcript) Text(truncate bool) (text, hint string) {
	text, total := t.Since(0)
	if truncate {
		text = shorten(text)
	}
	if len(text) != total {
		hint = fmt.Sprintf("the output came to %d bytes, and its middle is left out; send it to a file to have it all", total)
	}
	return text, hint
}

// shorten keeps both ends of a long text, since a command's verdict comes last.
func shorten(text string) string {
	if utf8.RuneCountInString(text) <= truncatedLength {
		return text
	}
	half := (truncatedLength - len(omission)) / 2
	head, tail := 0, len(text)
	for range half {
		_, first := utf8.DecodeRuneInString(text[head:])
		_, last := utf8.DecodeLastRuneInString(text[:tail])
		head, tail = head+first, tail-last
	}
	return text[:head] + omission + text[tail:]
}
