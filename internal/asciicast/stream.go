package asciicast

import (
	"bufio"
	"io"
	"time"
)

// A Stream writes a recording of output that came earlier. It begins with the first output.
type Stream struct {
	w          *bufio.Writer // which keeps its first error
	start      time.Time
	elapsed    time.Duration
	cols, rows int
	partial    partial
	missed     int64
}

// NewStream returns a stream to w, which the caller must close.
func NewStream(w io.Writer) *Stream { return &Stream{w: bufio.NewWriter(w)} }

// Output records what the program wrote at some time, on a terminal of some size.
func (s *Stream) Output(at time.Time, cols, rows int, p []byte) error {
	if s.start.IsZero() {
		s.start, s.cols, s.rows = at, cols, rows
		_, _ = s.w.Write(encode(header{version, cols, rows, at.Unix()}))
	}
	s.elapsed = max(s.elapsed, at.Sub(s.start)) // The clock may have been set back.
	s.markGap()
	if cols != s.cols || rows != s.rows {
		s.cols, s.rows = cols, rows
		_, _ = s.w.Write(encodeEvent(s.elapsed, resizeEvent, sizeText(cols, rows)))
	}
	var line []byte
	if text := s.partial.complete(p); text != "" {
		line = encodeEvent(s.elapsed, outputEvent, text)
	}
	_, err := s.w.Write(line)
	return err
}

// Gap records a marker in place of output that was lost.
func (s *Stream) Gap(size int64) { s.missed, s.partial = s.missed+size, nil }

func (s *Stream) markGap() {
	if s.missed > 0 {
		_, _ = s.w.Write(encodeEvent(s.elapsed, markerEvent, gapText(s.missed)))
		s.missed = 0
	}
}

// Begun reports whether there has been any output, without which there is no recording.
func (s *Stream) Begun() bool { return !s.start.IsZero() }

// Close writes what is left.
func (s *Stream) Close() error {
	if s.Begun() {
		s.markGap()
	}
	return s.w.Flush()
}
