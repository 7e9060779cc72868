package aio

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/charmap"
)

const replaceChunk = 256 << 10

type writeRequest struct {
	fileRequest
	Content         string `json:"content"`
	Encoding        string `json:"encoding"`
	Append          bool   `json:"append"`
	LeadingNewline  bool   `json:"leading_newline"`
	TrailingNewline bool   `json:"trailing_newline"`
}

// encodings turn a request into the bytes that it stands for.
var encodings = map[string]func(writeRequest) ([]byte, error){
	"base64": func(req writeRequest) ([]byte, error) { return base64.StdEncoding.DecodeString(req.Content) },
	"raw": func(req writeRequest) ([]byte, error) {
		return charmap.ISO8859_1.NewEncoder().Bytes([]byte(req.Content))
	},
	"utf-8": func(req writeRequest) (data []byte, _ error) {
		if req.LeadingNewline {
			data = append(data, '\n')
		}
		if data = append(data, req.Content...); req.TrailingNewline {
			data = append(data, '\n')
		}
		return data, nil
	},
}

// WriteFile replaces a file, or appends to it.
func (a *API) WriteFile(c *Call) error {
	req := writeRequest{Encoding: "utf-8"}
	if err := c.decode(maxFileBody, &req, "file", "content"); err != nil {
		return err
	}
	toBytes, ok := encodings[req.Encoding]
	if !ok {
		return invalidValue("body", "encoding", "Input should be 'utf-8', 'base64' or 'raw'")
	}
	return a.onFile(c, "write", req.File, req.Sudo, func(path string) error {
		data, err := toBytes(req)
		switch {
		case err != nil:
			return fmt.Errorf("%w, %s: %w", errEncoding, req.Encoding, err)
		case req.Append:
			err = a.appendFile(path, data)
		default:
			err = a.replaceFile(path, func(w io.Writer) error {
				_, err := w.Write(data)
				return err
			})
		}
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"file": path, "bytes_written": len(data)})
	})
}

// ReplaceInFile replaces every occurrence of a string in a file.
func (a *API) ReplaceInFile(c *Call) error {
	var req struct {
		fileRequest
		Old string `json:"old_str"`
		New string `json:"new_str"`
	}
	if err := c.decode(maxFileBody, &req, "file", "old_str", "new_str"); err != nil {
		return err
	}
	if req.Old == "" {
		return invalidValue("body", "old_str", "Input should not be empty")
	}
	return a.onFile(c, "replace", req.File, req.Sudo, func(path string) error {
		a.editing.Lock()
		defer a.editing.Unlock()
		f, _, err := a.openRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer f.Close()
		count := 0
		pass := func(w io.Writer) (err error) {
			count, err = copyReplacing(w, untilDone{c.context(), io.NewSectionReader(f, 0, math.MaxInt64)}, []byte(req.Old), []byte(req.New))
			return err
		}
		// A file without the string is left untouched, so that nothing which watches it wakes.
		if err = pass(io.Discard); err == nil && count > 0 {
			err = a.replaceFile(path, pass)
		}
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"file": path, "replaced_count": count})
	})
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
