package asciicast

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// Export copies the recording at path, which may still be growing, up to its last whole line.
func Export(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := wholeLines(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, io.NewSectionReader(file, 0, size))
	return err
}

// resume takes up the clock and the state of the recording that is in the file.
func (w *Writer) resume() error {
	var head header
	if err := json.NewDecoder(io.NewSectionReader(w.file, 0, w.size)).Decode(&head); err != nil || head.Version != version {
		return errors.New("not an asciicast v2 file")
	}
	// Counted back from the present, so that start keeps its monotonic reading.
	elapsed := max(0, time.Since(time.Unix(head.Timestamp, 0)))
	last, err := lineStart(w.file, w.size-1)
	if err != nil {
		return err
	}
	if last > 0 {
		var seconds float64
		var kind, data string
		if err := json.NewDecoder(io.NewSectionReader(w.file, last, w.size-last)).Decode(&[]any{&seconds, &kind, &data}); err != nil {
			return fmt.Errorf("its last event is damaged: %w", err)
		}
		elapsed = max(elapsed, time.Duration(seconds*float64(time.Second))) // the clock may have been set back
		w.stopped = kind == markerEvent && strings.HasPrefix(data, stopLabel)
	}
	w.start = time.Now().Add(-elapsed)
	return nil
}

// wholeLines returns the size of file less a line that is being written, or that a crash tore.
func wholeLines(file *os.File) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return lineStart(file, info.Size())
}

// lineStart returns the offset just past the last line feed before end, or 0.
func lineStart(r io.ReaderAt, end int64) (int64, error) {
	block := make([]byte, 32<<10)
	for end > 0 {
		start := max(0, end-int64(len(block)))
		n, err := r.ReadAt(block[:end-start], start)
		if err != nil && !errors.Is(err, io.EOF) { // a failed write may just have been taken back
			return 0, err
		}
		if i := bytes.LastIndexByte(block[:n], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return 0, nil
}
