package openid

import (
	"errors"
	"net/http"
	"time"
)

// Anyone can begin a login, so what that costs is bounded.
const (
	requestTimeout = 10 * time.Second
	maxConnections = 32
	maxAnswer      = 1 << 20
)

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxConnsPerHost = maxConnections
	return &http.Client{Transport: guardedTransport{transport}, Timeout: requestTimeout}
}

// guardedTransport holds every address that a provider names to the standard of its issuer, and bounds the answers, which go-oidc reads whole.
type guardedTransport struct{ next http.RoundTripper }

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isSecure(request.URL) {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, errors.New("it is not an https:// address")
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
