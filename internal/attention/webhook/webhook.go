// Package webhook posts marks to a URL.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/panemux/panemux/internal/attention/delivery"
)

// Ntfy is the format that is not JSON.
const Ntfy = "ntfy"

// New returns the queue of marks for address, which the caller must close.
func New(address, format string, log *slog.Logger) (*delivery.Queue, error) {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("--webhook is not a URL that starts with https:// or http://") // It is a secret, so is not repeated.
	}
	client, compose := delivery.NewClient(), asJSON
	if format == Ntfy {
		compose = forNtfy
	}
	return delivery.NewQueue(log.With("to", "the webhook"), func(ctx context.Context, alerts []delivery.Alert) error {
		header, body := compose(alerts)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return delivery.Outcome(nil, err)
		}
		request.Header = header
		return delivery.Outcome(client.Do(request)) //nolint:bodyclose // Outcome closes it.
	}), nil
}

// A mark leaves out the session's command line and directory, which a chat room has no need of.
type mark struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	URL     string `json:"url"`
	Session struct {
		ID       string `json:"id"`
		Name     string `json:"name"`
		Host     string `json:"host"`
		Status   string `json:"status"`
		ExitCode *int   `json:"exit_code"`
	} `json:"session"`
}

// maxMarks is how many a merged message lists in full.
const maxMarks = 100

func asJSON(alerts []delivery.Alert) (http.Header, []byte) {
	marks := make([]mark, min(len(alerts), maxMarks))
	for i := range marks {
		m, s := &marks[i], alerts[i].Session
		m.Reason, m.Message, m.URL = s.Attention.Reason, s.Attention.Message, alerts[i].URL()
		m.Session.ID, m.Session.Name, m.Session.Host, m.Session.Status, m.Session.ExitCode = s.ID, s.Name, s.Host, s.Status, s.ExitCode
	}
	title, text := delivery.Summary(alerts)
	if len(alerts) > 1 {
		text = title + ":\n" + text
	} else {
		text = strings.TrimSuffix(title+": "+text, ": ")
	}
	body, _ := json.Marshal(struct { // It has nothing that JSON cannot hold.
		Text   string `json:"text"`
		Markup bool   `json:"mrkdwn"`
		mark
		Marks []mark `json:"marks"`
	}{Text: strings.TrimSpace(defuse(text) + "\n" + marks[0].URL), mark: marks[0], Marks: marks})
	return http.Header{"Content-Type": {"application/json"}}, body
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	broadcast    = regexp.MustCompile(`(?i)@(channel|here|everyone|all)\b`)
)

// defuse keeps a session's text from calling everyone in a chat room. Slack's imitators act on a bare @channel.
func defuse(text string) string {
	return broadcast.ReplaceAllString(slackEscapes.Replace(text), "@\u200b$1")
}

func forNtfy(alerts []delivery.Alert) (http.Header, []byte) {
	title, text := delivery.Summary(alerts)
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {mime.BEncoding.Encode("UTF-8", title)}}
	if link := alerts[0].URL(); link != "" {
		header.Set("Click", link)
	}
	return header, []byte(cmp.Or(text, title))
}
