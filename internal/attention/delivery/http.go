package delivery

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const requestTimeout = 10 * time.Second

// NewClient returns one that follows no redirect, which could lead anywhere, and keeps no idle connection.
func NewClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, ForceAttemptHTTP2: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// A RefusalError is an answer that is no success.
type RefusalError struct {
	Status     int
	retryAfter time.Duration
}

func (r *RefusalError) Error() string {
	return fmt.Sprintf("the service answered %d %s", r.Status, http.StatusText(r.Status))
}

func (r *RefusalError) temporary() bool {
	return r.Status == http.StatusRequestTimeout || r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError
}

// Outcome closes the response to a request, and returns any failure without the URL, which is a secret.
func Outcome(response *http.Response, err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	refusal, when := &RefusalError{Status: response.StatusCode}, response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(when, 10, 32); err == nil {
		refusal.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(when); err == nil {
		refusal.retryAfter = time.Until(date)
	}
	return refusal
}
