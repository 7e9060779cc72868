package aio

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

const (
	maxSearchLine   = 16 << 20
	maxSearchResult = 16 << 20 // bytes of matching lines, each counted as at least minMatchCost
	minMatchCost    = 16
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
	return a.onFile(c, "read", req.File, req.Sudo, func(path string) error {
		f, _, err := a.openRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer f.Close()
		copyRange := func(w io.Writer) (int, error) {
			return copyLines(w, untilDone{c.context(), io.NewSectionReader(f, 0, math.MaxInt64)}, req.StartLine, req.EndLine)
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

// copyLines copies lines from up to, but not including, to. They may be of any length.
func copyLines(w io.Writer, r io.Reader, from, to int) (copied int, err error) {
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

type searchResult struct {
	File        string   `json:"file"`
	Matches     []string `json:"matches"`
	LineNumbers []int    `json:"line_numbers"` // from 0, as ReadFile counts them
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
	return a.onFile(c, "search", req.File, req.Sudo, func(path string) error {
		f, _, err := a.openRegular(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer f.Close()
		result := searchResult{File: path, Matches: []string{}, LineNumbers: []int{}}
		if err := result.search(untilDone{c.context(), f}, pattern); err != nil {
			return err
		}
		return c.reply(result)
	})
}

func (result *searchResult) search(r io.Reader, pattern *regexp.Regexp) error {
	lines := bufio.NewScanner(transform.NewReader(r, encoding.UTF8Validator))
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
			return fmt.Errorf("the matching lines come to over %d MiB; narrow the expression", maxSearchResult>>20)
		}
		result.Matches = append(result.Matches, line)
		result.LineNumbers = append(result.LineNumbers, number)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over %d MiB long", number, maxSearchLine>>20)
	}
	return lines.Err()
}
