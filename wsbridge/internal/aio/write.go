package aio

import (
	"encoding/base64"
	"fmt"
	"io"

	"golang.org/x/text/encoding/charmap"

	"github.com/panemux/panemux/internal/files"
)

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
	"utf-8": func(req writeRequest) (data []byte, _ error) { //nolint:unparam // The others can fail.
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
	return a.onFile(c, "write", req.File, req.Sudo, func(disk *files.FS, path string) error {
		data, err := toBytes(req)
		switch {
		case err != nil:
			return fmt.Errorf("%w, %s: %w", errEncoding, req.Encoding, err)
		case req.Append:
			err = disk.Append(path, data)
		default:
			err = disk.Replace(path, func(w io.Writer) error {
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
	return a.onFile(c, "replace", req.File, req.Sudo, func(disk *files.FS, path string) error {
		count, err := disk.ReplaceAll(c.context(), path, req.Old, req.New)
		if err != nil {
			return err
		}
		return c.reply(map[string]any{"file": path, "replaced_count": count})
	})
}
