package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

const (
	maxSearchLine   = 16 << 20
	maxSearchResult = 16 << 20 // bytes of matching lines, each counted as at least minMatchCost
	minMatchCost    = 16

	replaceChunk = 256 << 10
)

// editing keeps edits that are sent together from undoing each other.
var editing sync.Mutex

// FromStart reads all of f, whatever else has read it, and fails once ctx has ended.
func FromStart(ctx context.Context, f io.ReaderAt) io.Reader {
	return untilDone{ctx, io.NewSectionReader(f, 0, math.MaxInt64)}
}

type untilDone struct {
	ctx context.Context
	io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// CopyLines copies lines from up to, but not including, to. They may be of any length.
func CopyLines(w io.Writer, r io.Reader, from, to int) (copied int, err error) {
	in, out := bufio.NewReader(r), bufio.NewWriter(w)
	for line := 0; line < to && err == nil; {
		var part []byte
		if part, err = in.ReadSlice('\n'); line >= from && len(part) > 0 {
			if _, err := out.Write(part); err != nil {
				return copied, err
			}
			copied = line - from + 1
		}
		if err == nil {
			line++
		} else if errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return copied, err
	}
	return copied, out.Flush()
}

// Search returns the lines of a UTF-8 file that match pattern, and their numbers from 0.
func (w *FS) Search(ctx context.Context, path string, pattern *regexp.Regexp) (matches []string, numbers []int, err error) {
	f, _, err := w.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	matches, numbers = []string{}, []int{}
	lines := bufio.NewScanner(transform.NewReader(untilDone{ctx, f}, encoding.UTF8Validator))
	lines.Buffer(nil, maxSearchLine)
	number, cost := 0, 0
	for ; lines.Scan(); number++ {
		line := lines.Text()
		if number == 0 {
			line = strings.TrimPrefix(line, "\uFEFF")
		}
		if !pattern.MatchString(line) {
			continue
		}
		if cost += max(len(line), minMatchCost); cost > maxSearchResult {
			return nil, nil, fmt.Errorf("the matching lines come to over %d MiB; narrow the expression", maxSearchResult>>20)
		}
		matches, numbers = append(matches, line), append(numbers, number)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, nil, fmt.Errorf("line %d is over %d MiB long", number, maxSearchLine>>20)
	}
	return matches, numbers, lines.Err()
}

// ReplaceAll replaces every occurrence of old, which must not be empty, in a file.
func (w *FS) ReplaceAll(ctx context.Context, path, old, replacement string) (count int, err error) {
	editing.Lock()
	defer editing.Unlock()
	f, _, err := w.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	pass := func(out io.Writer) (err error) {
		count, err = copyReplacing(out, FromStart(ctx, f), []byte(old), []byte(replacement))
		return err
	}
	// A file without the string is left untouched, so that nothing which watches it wakes.
	if err = pass(io.Discard); err == nil && count > 0 {
		err = w.Replace(path, pass)
	}
	return count, err
}

// copyReplacing is [bytes.ReplaceAll] for a stream. old must not be empty.
func copyReplacing(w io.Writer, r io.Reader, old, replacement []byte) (count int, err error) {
	in, out := bufio.NewReaderSize(r, replaceChunk+2*len(old)), bufio.NewWriter(w)
	for {
		window, readErr := in.Peek(in.Size())
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return count, readErr
		}
		rest := window
		for i := bytes.Index(rest, old); i >= 0; i = bytes.Index(rest, old) {
			_, _ = out.Write(rest[:i]) // a failure sticks, and Flush reports it
			_, _ = out.Write(replacement)
			rest = rest[i+len(old):]
			count++
		}
		undecided := 0 // bytes that may begin an occurrence
		if readErr == nil {
			undecided = min(len(rest), len(old)-1)
		}
		_, _ = out.Write(rest[:len(rest)-undecided])
		if err := out.Flush(); err != nil || readErr != nil {
			return count, err
		}
		_, _ = in.Discard(len(window) - undecided)
	}
}
