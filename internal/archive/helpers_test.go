package archive

import (
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/panemux/panemux/internal/archive/grep"
	"github.com/panemux/panemux/internal/archive/segment"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// small makes segments of 128 KiB.
var small = Limits{Total: 64 << 20, Session: 1 << 20, Age: DefaultLimits.Age}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, limits Limits) *Store {
	st := New(dir, limits, slog.New(slog.DiscardHandler))
	st.Load()
	t.Cleanup(st.Close)
	return st
}

// write appends output in pieces, as a terminal gives it, and waits until it is on disk.
func write(l *Log, offset int64, output string) (end int64) {
	for piece := range slices.Chunk([]byte(output), 4093) {
		l.Append(offset, piece, 80, 24)
		if offset += int64(len(piece)); offset%32 == 0 {
			<-l.hurry() // A slow machine must not make a gap.
		}
	}
	<-l.hurry()
	return offset
}

func sealAll(st *Store) {
	for st.sealOne() {
		continue
	}
}

func numbered(first, last int, end string) string {
	var text strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&text, "line %d%s", i, end)
	}
	return text.String()
}

func linesOf(t *testing.T, r *Reader, q Query) string {
	t.Helper()
	if q.Range == (Range{}) {
		q.Range = r.Whole()
	}
	var text strings.Builder
	for line, err := range r.Lines(t.Context(), q) {
		check(t, err)
		if text.Write(line.Text); !line.Gap.IsEmpty() {
			fmt.Fprint(&text, line.Gap)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func bytesOf(t *testing.T, r *Reader) (output string, gaps []Range) {
	t.Helper()
	check(t, r.Chunks(t.Context(), r.Whole(), func(gap Range, c *segment.Chunk) error {
		if output += string(c.Data); !gap.IsEmpty() {
			gaps = append(gaps, gap)
		}
		return nil
	}))
	return output, gaps
}

func hitsOf(t *testing.T, r *Reader, pattern string, context int) (hits []string) {
	t.Helper()
	compiled, err := grep.Compile(pattern, false)
	check(t, err)
	for hit, err := range (&Search{Pattern: compiled, Context: context}).In(t.Context(), r, r.Whole()) {
		check(t, err)
		hits = append(hits, strings.Join(slices.Concat(hit.Before, []string{string(hit.Text)}, hit.After), "|"))
	}
	return hits
}

// onDisk counts whole blocks, as du does.
func onDisk(t *testing.T, dir string) (size int64) {
	t.Helper()
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir {
			size += max(info.Size()+blockSize-1, blockSize) / blockSize * blockSize
		}
		return err
	}))
	return size
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		t.Errorf("%s: %d bytes for %d, and from %d it is %.60q for %.60q", what, len(got), len(want), at, got[at:], want[at:])
	}
}
