package aio

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// JSON cannot hold a path that is not UTF-8, so such a one also travels percent-encoded, as escaped_path.

// escapedPath is empty for a path that needs no escaping.
func escapedPath(path string) string {
	if utf8.ValidString(path) {
		return ""
	}
	var escaped strings.Builder
	for path != "" {
		r, size := utf8.DecodeRuneInString(path)
		if r == '%' || (r == utf8.RuneError && size == 1) {
			fmt.Fprintf(&escaped, "%%%02X", path[0])
		} else {
			escaped.WriteRune(r)
		}
		path = path[size:]
	}
	return escaped.String()
}

// exactPath is the path that a request names, where escaped, if it is given, beats plain.
func exactPath(plain, escaped string) (string, error) {
	if escaped == "" {
		return plain, nil
	}
	path, err := url.PathUnescape(escaped)
	if err != nil {
		return "", invalidValue("body", "escaped_path", err.Error())
	}
	return path, nil
}
