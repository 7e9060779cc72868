package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/panemux/panemux/sessions"
)

func alert(id string) Alert {
	return Alert{Session: sessions.Info{ID: id, Attention: &sessions.Attention{Reason: "bell", Time: time.Now()}}, Stands: func() bool { return true }}
}

// deliver runs post on a simulated clock, and returns each message as its second and its alerts' ids. The service gives answers in turn.
func deliver(t *testing.T, post func(*Queue), answers ...error) (sent []string) {
	synctest.Test(t, func(*testing.T) {
		start := time.Now()
		q := NewQueue(slog.New(slog.DiscardHandler), func(_ context.Context, alerts []Alert) (err error) {
			message := fmt.Appendf(nil, "%d:", time.Since(start)/time.Second)
			for _, a := range alerts {
				message = append(message, a.Session.ID...)
			}
			if sent = append(sent, string(message)); len(answers) > 0 {
				err, answers = answers[0], answers[1:]
			}
			return err
		})
		post(q)
		time.Sleep(3 * maxAge)
		q.Close()
	})
	return sent
}

func posting(ids string) func(*Queue) {
	return func(q *Queue) {
		for _, id := range ids {
			q.Post(alert(string(id)))
		}
	}
}

func answer(status int, retryAfter string) error {
	return Outcome(&http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody}, nil)
}

func TestDelivery(t *testing.T) {
	down := errors.New("no route")
	for name, c := range map[string]struct {
		ids     string
		answers []error
		want    string
	}{
		"a few go one by one":     {"abc", nil, "0:a 0:b 0:c"},
		"a session has one alert": {"aba", nil, "0:b 0:a"},
		"a burst is merged":       {"abcdefgh", nil, "0:abcdefgh"},
		"a failure is retried":    {"a", []error{down}, "0:a 1:a"},
		"Retry-After is honoured": {"a", []error{answer(429, "90")}, "0:a 90:a"},
		"a refusal is final":      {"ab", []error{answer(400, ""), answer(302, "")}, "0:a 0:b"},
	} {
		if got := strings.Join(deliver(t, posting(c.ids), c.answers...), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if tries := deliver(t, posting("a"), slices.Repeat([]error{answer(503, "")}, 1000)...); len(tries) < 15 || len(tries) > 22 {
		t.Errorf("a service that stays down is tried at %v", tries)
	}
}

func TestAnAlertThatWasSeenIsNotSent(t *testing.T) {
	sent := deliver(t, func(q *Queue) {
		seen := alert("a")
		seen.Stands = func() bool { return false }
		q.Post(seen)
		time.Sleep(time.Minute)
		q.Post(alert("b"))
	})
	if !slices.Equal(sent, []string{"60:b"}) {
		t.Errorf("got %q", sent)
	}
}

func TestASteadyStreamIsRationed(t *testing.T) {
	sent := deliver(t, func(q *Queue) {
		for i := range 600 {
			q.Post(alert(fmt.Sprintf("<%d>", i)))
			time.Sleep(100 * time.Millisecond)
		}
	})
	if all := strings.Join(sent, ""); len(sent) > burst+int(time.Minute/interval)+1 || strings.Count(all, "<") != 600 {
		t.Errorf("%d alerts went in %d messages", strings.Count(all, "<"), len(sent))
	}
}

func TestAFailureLeavesOutTheURL(t *testing.T) {
	if err := Outcome(nil, &url.Error{Op: "Post", URL: "https://hooks.example/SECRET", Err: context.DeadlineExceeded}); strings.Contains(err.Error(), "SECRET") {
		t.Error(err)
	}
}
