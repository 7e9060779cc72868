package aio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxShellBody = 16 << 20
	maxFileBody  = 64 << 20 // larger files go through Upload, which streams
)

// invalidError is a request of the wrong form, in the shape in which FastAPI reports one.
type invalidError struct {
	Location []string `json:"loc"`
	Message  string   `json:"msg"`
	Type     string   `json:"type"`
}

func (e *invalidError) Error() string { return strings.Join(e.Location, ".") + ": " + e.Message }

func missing(where, field string) error {
	return &invalidError{[]string{where, field}, "Field required", "missing"}
}

func invalidValue(where, field, message string) error {
	return &invalidError{[]string{where, field}, message, "value_error"}
}

// given notes that a field has a value, without keeping it.
type given bool

func (g *given) UnmarshalJSON(value []byte) error {
	*g = string(value) != "null"
	return nil
}

// decode reads the body as JSON, whatever its Content-Type, into the struct at
// into. Fields that are absent or null keep their values.
func (c *Call) decode(limit int64, into any, required ...string) error {
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &statusError{
			http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the body is over %d MiB; /v1/file/upload takes files of any size", limit>>20),
		}
	} else if err != nil {
		return &statusError{http.StatusBadRequest, "cannot read the body: " + err.Error()}
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if !utf8.Valid(body) { // encoding/json would replace such bytes in silence
		return &invalidError{[]string{"body"}, "The body is not UTF-8", "json_invalid"}
	}
	var fields map[string]given
	if err := json.Unmarshal(body, &fields); err != nil {
		return describeJSONError(err)
	}
	for _, name := range required {
		if !fields[name] {
			return missing("body", name)
		}
	}
	return describeJSONError(json.Unmarshal(body, into))
}

func describeJSONError(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return &invalidError{[]string{"body"}, "JSON decode error: " + err.Error(), "json_invalid"}
	case wrong.Field == "":
		return &invalidError{[]string{"body"}, "The body should be a JSON object", "model_attributes_type"}
	default:
		field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:] // less any embedded struct
		return &invalidError{[]string{"body", field}, fmt.Sprintf("Input should be of type %s, not %s", wrong.Type.Name(), wrong.Value), "type_error"}
	}
}

// seconds is a length of time in a request.
type seconds float64

func (s *seconds) UnmarshalJSON(value []byte) error {
	if err := json.Unmarshal(value, (*float64)(s)); err != nil || *s < 0 {
		return &json.UnmarshalTypeError{Value: string(value[:min(len(value), 40)]), Type: reflect.TypeFor[seconds]()}
	}
	return nil
}

// or returns s as a duration, or fallback if s is nil.
func (s *seconds) or(fallback time.Duration) time.Duration {
	if s == nil {
		return fallback
	}
	return time.Duration(min(float64(*s), math.MaxInt32) * float64(time.Second))
}

// expiry fires after s, or never if s is nil.
func (s *seconds) expiry() <-chan time.Time {
	if s == nil {
		return nil
	}
	return time.After(s.or(0))
}
