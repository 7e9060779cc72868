package certify

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
)

// maxAnswer is above the size of any chain of certificates. A longer answer is cut short, and so fails.
const maxAnswer = 1 << 20

// A transport logs what goes wrong with the authority. autocert drops the reason why a challenge has failed, and all of a renewal's errors.
type transport struct {
	ctx context.Context
	log *slog.Logger
}

// A problem is as in RFC 8555, section 6.7.
type problem struct{ Type, Detail string }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
		response.Body.Close()
	}
	if err != nil {
		t.log.Warn("cannot reach the certificate authority", "host", request.URL.Host, "cause", err)
		return nil, err
	}
	for _, p := range problemsIn(body) {
		if p.Detail != "" && !strings.HasSuffix(p.Type, ":badNonce") { // That one is routine, and is tried again at once.
			t.log.Warn("the certificate authority has a complaint", "type", p.Type, "detail", p.Detail)
		}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// problemsIn returns an answer's own, or those of an authorization's challenges. Some are empty.
func problemsIn(body []byte) []problem {
	var answer struct {
		problem
		Challenges []struct{ Error problem }
	}
	_ = json.Unmarshal(body, &answer) // A certificate is not JSON.
	problems := []problem{answer.problem}
	for _, challenge := range answer.Challenges {
		problems = append(problems, challenge.Error)
	}
	return problems
}
