package mcp

import (
	"fmt"
	"unicode/utf8"
)

const (
	// maxResultBytes bounds the text, or the items, of a result. Clients refuse one of much over 25,000 tokens.
	maxResultBytes = 32 << 10
	// maxFieldBytes bounds one string of an item, and a failure's sentence.
	maxFieldBytes = 2 << 10
)

// A clip is a writer that keeps the head and the tail of any amount of text, limit bytes in all.
type clip struct {
	limit      int
	head, tail []byte
	written    int64
}

func (c *clip) Write(p []byte) (int, error) {
	c.written += int64(len(p))
	n := min(len(p), c.limit/2-len(c.head))
	c.head = append(c.head, p[:n]...)
	// The tail grows to twice its share, so that it is seldom moved.
	if c.tail = append(c.tail, last(p[n:], c.limit/2)...); len(c.tail) > c.limit {
		c.tail = append(c.tail[:0], last(c.tail, c.limit/2)...)
	}
	return len(p), nil
}

func (c *clip) truncated() bool { return c.written > int64(c.limit) }

func (c *clip) String() string {
	if !c.truncated() {
		return string(c.head) + string(c.tail)
	}
	head, tail := wholeEnd(c.head), wholeStart(last(c.tail, c.limit/2))
	return string(head) + "\n" + omission(c.written-int64(len(head)+len(tail))) + "\n" + string(tail)
}

func omission(bytes int64) string { return fmt.Sprintf("[... %d bytes left out ...]", bytes) }

// shorten takes the middle out of text that is over limit.
func shorten(text string, limit int) string {
	c := clip{limit: limit}
	_, _ = c.Write([]byte(text)) // It cannot fail.
	return c.String()
}

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }

// wholeEnd drops a character that p ends within.
func wholeEnd(p []byte) []byte {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return p[:i]
		}
	}
	return p
}

// wholeStart drops a character that p starts within.
func wholeStart(p []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(p) > 0 && !utf8.RuneStart(p[0]); i++ {
		p = p[1:]
	}
	return p
}
