//go:build slow

// Package mockmodel stands for the language model behind a coding agent, and says what a test tells it to.
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A Reply is one answer of the model: text, or else a call of one of the agent's tools.
type Reply struct {
	Text string
	Tool string
	Args map[string]any
}

// A Model answers each step of a turn with the next of its Replies. Until then the agent is working.
type Model struct {
	Asked   chan struct{} // receives when a step has come
	Replies chan Reply
}

// New returns a model that has not been asked anything.
func New() Model { return Model{Asked: make(chan struct{}, 1), Replies: make(chan Reply)} }

func (m Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var answer func(stream, Reply)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/responses"):
		answer = answerAsOpenAI
	case strings.HasSuffix(path, "/messages"):
		answer = answerAsAnthropic
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answer = answerAsGemini
	default:
		http.NotFound(w, r)
		return
	}

	errand := isErrand(r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	if errand {
		answer(stream{w}, Reply{Text: "A small task"})
		return
	}
	_ = http.NewResponseController(w).Flush()
	select {
	case m.Asked <- struct{}{}:
	default:
	}
	select {
	case reply := <-m.Replies:
		answer(stream{w}, reply)
	case <-r.Context().Done():
	}
}

// isErrand tells a request on the side, such as for the conversation's title, from a step of the turn, which offers many tools.
func isErrand(body io.Reader) bool {
	var request struct {
		Tools []struct{ FunctionDeclarations []any }
	}
	_ = json.NewDecoder(body).Decode(&request)
	tools := 0
	for _, group := range request.Tools {
		tools += max(1, len(group.FunctionDeclarations))
	}
	return tools < 2
}

type object = map[string]any

// A stream carries server-sent events.
type stream struct{ http.ResponseWriter }

func (s stream) data(value object) { fmt.Fprintf(s, "data: %s\n\n", asJSON(value)) }

func (s stream) event(kind string, value object) {
	value["type"] = kind
	fmt.Fprintf(s, "event: %s\n", kind)
	s.data(value)
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
