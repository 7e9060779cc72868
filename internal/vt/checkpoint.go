package vt

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
)

// A checkpoint is a header line, the escape sequences that take a new terminal to the same
// state, and a checksum of both. The header holds the version, the size, whether history is
// included, and the progress counters.
const (
	checkpointVersion = 1
	checkpointMagic   = "panemux-vt %d"
	checkpointHeader  = checkpointMagic + " %d %d %t %d %d %d %d %d %d\n"
	checkpointSum     = "%08x"
	checkpointSumSize = 8
)

var errDamagedCheckpoint = errors.New("the screen checkpoint is damaged")

// Checkpoint appends the terminal's state, as it was before any Pending bytes, for Restore.
// Without history it costs about as much as painting one screen.
func (t *Terminal) Checkpoint(dst []byte, history bool) []byte {
	start, n := len(dst), &t.progress
	dst = fmt.Appendf(dst, checkpointHeader, checkpointVersion, t.cols, t.rows, history,
		n.scrolled, n.reflowed, n.resizes, n.erasures, n.wipedAt, n.gapAt)

	p := NewPainter(t.cols, t.rows)
	p.AtOnce()
	if p.start(t); !history {
		p.owed = 0
	}
	f := frame{encoder: encoder{buf: dst}, p: p, t: t, first: true}
	if t.directory != "" {
		f.osc("7;" + (&url.URL{Scheme: "file", Path: t.directory}).String())
	}
	if t.palette.watched {
		f.setMode(schemeReports, true)
	}
	f.begin()
	f.paintMain(AllHistory)
	f.finishHandover()
	return fmt.Appendf(f.buf, checkpointSum, crc32.ChecksumIEEE(f.buf[start:]))
}

// Restore takes the state, and size, that Checkpoint saved. If that left history out, the
// terminal keeps its own. On an error the terminal is unchanged.
func (t *Terminal) Restore(data []byte) error {
	var version int
	header, _, _ := bytes.Cut(data, []byte("\n"))
	if _, err := fmt.Sscanf(string(header), checkpointMagic, &version); err == nil && version != checkpointVersion {
		return fmt.Errorf("the screen checkpoint has version %d, and only version %d can be read", version, checkpointVersion)
	}
	end := len(data) - checkpointSumSize
	if end <= len(header) || fmt.Sprintf(checkpointSum, crc32.ChecksumIEEE(data[:end])) != string(data[end:]) {
		return errDamagedCheckpoint
	}
	var (
		cols, rows int
		history    bool
		n          progress
	)
	if _, err := fmt.Sscanf(string(header)+"\n", checkpointHeader, &version, &cols, &rows, &history,
		&n.scrolled, &n.reflowed, &n.resizes, &n.erasures, &n.wipedAt, &n.gapAt); err != nil {
		return fmt.Errorf("%w: %w", errDamagedCheckpoint, err)
	}

	restored := New(cols, rows, t.history.limit)
	restored.Write(data[len(header)+1 : end])
	if !history {
		restored.history = t.history
		if n.total() != t.progress.total() {
			restored.history.unwrap()
			n.gapAt = n.total()
		}
	}
	restored.progress = n
	restored.palette.foreground, restored.palette.background = t.palette.foreground, t.palette.background
	restored.display, restored.signals = t.display, t.signals
	t.replaceWith(restored)
	return nil
}

func (t *Terminal) replaceWith(other *Terminal) {
	*t = *other
	t.parser, t.partial, t.screen = parser{}, nil, &t.main
	if other.onAlt() {
		t.screen = &t.alt
	}
}
