package aio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/panemux/panemux/internal/files"
)

// ReadFile answers with a text file, or some of its lines.
func (a *API) ReadFile(c *Call) error {
	req := struct {
		fileRequest
		StartLine int `json:"start_line"`
		EndLine   int `json:"end_line"`
	}{EndLine: math.MaxInt}
	if err := c.decode(maxFileBody, &req, "file"); err != nil {
		return err
	}
	if req.StartLine < 0 {
		return invalidValue("body", "start_line", "Lines count from 0")
	}
	if req.EndLine < 0 {
		return invalidValue("body", "end_line", "Lines count from 0")
	}
	return a.onFile(c, "read", req.File, req.Sudo, func(disk *files.FS, path string) error {
		f, _, err := disk.OpenRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer f.Close()
		copyRange := func(w io.Writer) (int, error) {
			return files.CopyLines(w, files.FromStart(c.context(), f), req.StartLine, req.EndLine)
		}
		// A first pass finds any fault while it can still be reported.
		check := transform.NewWriter(io.Discard, encoding.UTF8Validator)
		if _, err := copyRange(check); err != nil {
			return err
		}
		if err := check.Close(); err != nil {
			return err
		}
		c.streamContent(path, copyRange)
		return nil
	})
}

// streamContent sends ReadFile's reply without holding the text in memory.
func (c *Call) streamContent(path string, copyText func(io.Writer) (lines int, err error)) {
	c.commit(http.StatusOK, "application/json")
	_, _ = fmt.Fprintf(c.Writer, `{"success":true,"message":%q,"data":{"content":"`, successMessage)
	text := wholeCharacters(jsonEscaper{c.Writer})
	lines, err := copyText(text)
	if errors.Join(err, text.Close()) != nil {
		panic(http.ErrAbortHandler) // part of a file must not pass for all of it
	}
	_, _ = fmt.Fprintf(c.Writer, `","line_count":%d,"file":`, lines)
	c.encode(path)
	c.flush("}}\n")
}

// SearchFile answers with the lines of a file that match a regular expression.
func (a *API) SearchFile(c *Call) error {
	var req struct {
		fileRequest
		Regex string `json:"regex"`
	}
	if err := c.decode(maxFileBody, &req, "file", "regex"); err != nil {
		return err
	}
	pattern, err := regexp.Compile(req.Regex)
	if err != nil {
		return invalidValue("body", "regex", err.Error())
	}
	return a.onFile(c, "search", req.File, req.Sudo, func(disk *files.FS, path string) error {
		matches, numbers, err := disk.Search(c.context(), path, pattern)
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"file": path, "matches": matches, "line_numbers": numbers})
	})
}
