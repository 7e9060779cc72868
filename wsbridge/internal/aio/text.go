package aio

import (
	"bytes"
	"encoding/json"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// wholeCharacters passes text on to w without splitting a character between
// writes. Bytes that are not UTF-8 become U+FFFD. Close passes on what is left.
func wholeCharacters(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, unicode.UTF8.NewDecoder())
}

// jsonEscaper writes whole characters as the inside of a JSON string.
type jsonEscaper struct{ w io.Writer }

func (e jsonEscaper) Write(text []byte) (int, error) {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(string(text)); err != nil {
		return 0, err
	}
	if _, err := e.w.Write(quoted.Bytes()[1 : quoted.Len()-len("\"\n")]); err != nil {
		return 0, err
	}
	return len(text), nil
}
