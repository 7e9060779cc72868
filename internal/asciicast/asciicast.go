// Package asciicast records a terminal's output in the asciicast v2 format: a header, then one
// JSON line for each event. See https://docs.asciinema.org/manual/asciicast/v2/.
package asciicast

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	version = 2

	outputEvent = "o"
	resizeEvent = "r"
	markerEvent = "m"

	// stopLabel begins the marker that ends a recording early.
	stopLabel = "recording stopped: "

	// markerRoom is the part of the limit that is kept for the marker that ends a recording early.
	markerRoom = 128
)

// ErrLimit is why a recording that reached its size limit stopped.
var ErrLimit = errors.New("size limit reached")

type header struct {
	Version   int   `json:"version"`
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	Timestamp int64 `json:"timestamp"`
}

// Writer appends to a recording. It is safe for concurrent use.
//
// At its limit, or when the disk fails it, it stops for good and leaves a valid file.
// The call that stops it returns the reason; later calls do nothing.
type Writer struct {
	limit int64

	mu      sync.Mutex
	file    *os.File
	size    int64     // of the whole lines in file
	start   time.Time // what the events' times count from
	partial partial
	stopped bool
}

// Open starts a recording of at most limit bytes, or goes on with the one at path.
func Open(path string, cols, rows int, limit int64) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	w := &Writer{limit: limit, file: file, start: time.Now()}
	if w.size, err = wholeLines(file); err == nil {
		err = file.Truncate(w.size)
	}
	switch {
	case err != nil:
	case w.size == 0:
		err = w.appendLocked(encode(header{version, cols, rows, w.start.Unix()}))
	default:
		if err = w.resume(); err == nil {
			err = w.Resize(cols, rows)
		}
	}
	if err != nil && !errors.Is(err, ErrLimit) {
		_ = file.Close()
		return nil, fmt.Errorf("recording %s: %w", path, err)
	}
	return w, nil
}

// Output records what the program wrote. Bytes that are not UTF-8 become U+FFFD, as JSON requires.
func (w *Writer) Output(p []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return nil
	}
	return w.recordLocked(outputEvent, w.partial.complete(p))
}

// Resize records a new terminal size.
func (w *Writer) Resize(cols, rows int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.recordLocked(resizeEvent, sizeText(cols, rows))
}

// Gap records a marker in place of output that was lost.
func (w *Writer) Gap(size int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.recordLocked(markerEvent, gapText(size))
}

// Stopped reports whether the recording takes nothing more.
func (w *Writer) Stopped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stopped
}

// Close ends the writing. The recording may be opened again.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.recordLocked(outputEvent, string(w.partial))
	w.stopped = true
	return errors.Join(err, w.file.Close())
}

func (w *Writer) recordLocked(kind, data string) error {
	if w.stopped || data == "" {
		return nil
	}
	line := w.eventLocked(kind, data)
	err, reason := ErrLimit, ErrLimit.Error()
	if w.size+int64(len(line)) <= w.limit-markerRoom {
		if err = w.appendLocked(line); err == nil {
			return nil
		}
		reason = "the disk is full or failing"
	}
	w.stopped = true
	_ = w.appendLocked(w.eventLocked(markerEvent, stopLabel+reason)) // a full disk may refuse this too
	return fmt.Errorf("recording stopped: %w", err)
}

func (w *Writer) eventLocked(kind, data string) []byte {
	return encodeEvent(time.Since(w.start), kind, data)
}

func encodeEvent(at time.Duration, kind, data string) []byte {
	return encode([]any{json.Number(strconv.FormatFloat(at.Seconds(), 'f', 6, 64)), kind, data})
}

func sizeText(cols, rows int) string { return fmt.Sprintf("%dx%d", cols, rows) }

func gapText(size int64) string {
	return fmt.Sprintf("gap: %d bytes of output were not recorded", size)
}

// appendLocked writes all of line or none of it.
func (w *Writer) appendLocked(line []byte) error {
	if _, err := w.file.WriteAt(line, w.size); err != nil {
		return errors.Join(err, w.file.Truncate(w.size))
	}
	w.size += int64(len(line))
	return nil
}

func encode(value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // numbers and strings always encode
	return line.Bytes()
}

// A partial is the start of a character whose end has not come yet.
type partial []byte

// complete returns the whole characters that p makes, and keeps the rest.
func (held *partial) complete(p []byte) string {
	if len(*held) > 0 {
		p = append(*held, p...)
	}
	whole := wholeCharacters(p)
	*held = bytes.Clone(p[whole:])
	return string(p[:whole])
}

// wholeCharacters returns the length of p less an unfinished character at its end.
func wholeCharacters(p []byte) int {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}
