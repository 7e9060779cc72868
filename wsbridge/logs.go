package wsbridge

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
	"github.com/panemux/panemux/wsbridge/internal/aio"
)

const logBufferSize = 64 << 10

// serveLog streams all that a session has printed, as text to be saved.
func (s *Server) serveLog(w http.ResponseWriter, r *request) {
	output, err := s.service.Read(r.caller, r.PathValue("id"))
	switch {
	case errors.Is(err, keys.ErrDenied), errors.Is(err, keys.ErrRevoked):
		s.refuse(w, r, &refusal{http.StatusForbidden, "permission", err.Error()})
		return
	case errors.Is(err, sessions.ErrNotReady):
		aio.Refuse(w, http.StatusServiceUnavailable, err.Error())
		return
	case err != nil:
		aio.Refuse(w, http.StatusNotFound, err.Error())
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", "attachment")
	text := bufio.NewWriterSize(w, logBufferSize)
	for line, err := range output.Lines(r.Context(), archive.Query{Range: output.Whole()}) {
		if err != nil || writeLine(text, line) != nil {
			panic(http.ErrAbortHandler) // or the part would pass for the whole
		}
	}
	_ = text.Flush() // a client that has gone cannot be told
}

// writeLine reports any error so far, as a bufio.Writer keeps its first.
func writeLine(text *bufio.Writer, line archive.Line) error {
	if !line.Gap.IsEmpty() {
		fmt.Fprintf(text, "[%d bytes are gone]", line.Gap.To-line.Gap.From)
	}
	_, _ = text.Write(line.Text)
	return text.WriteByte('\n')
}
