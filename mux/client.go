package mux

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/panemux/panemux/internal/sys/websock"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/sessions"
)

const (
	// clientWindow lets 80 MB/s through a link with a round trip of 50 ms.
	clientWindow = 4 << 20

	// A client notices a dead link sooner than the server, since someone is waiting at it.
	clientHeartbeat = 10 * time.Second
	clientPatience  = 20 * time.Second

	dialTime = 45 * time.Second
)

// ErrRefused is wrapped by Dial's error if the server turned the credential down.
var ErrRefused = errors.New("the server refused the connection")

// A Client runs verbs on one connection. It is safe for concurrent use.
type Client struct {
	session *yamux.Session
}

// Dial connects to the server whose web address is address, such as "https://host/prefix".
// If the address holds a token, as a share's link does, token is not sent: it may be another server's.
func Dial(ctx context.Context, address, token string) (*Client, error) {
	target, err := muxURL(address)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if token != "" && !target.Query().Has("token") {
		header.Set("Authorization", "Bearer "+token)
	}
	conn, response, err := websock.Dial(ctx, target, header, dialTime)
	if response == nil {
		return nil, fmt.Errorf("cannot reach %s: %w", target.Host, err)
	}
	defer response.Body.Close()
	switch {
	case err == nil:
		return NewClient(WebSocket(conn))
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("%w (%s): check the token", ErrRefused, response.Status)
	}
	return nil, fmt.Errorf("%s answered %s, not with a WebSocket", target.Host, response.Status)
}

func muxURL(address string) (*url.URL, error) {
	target, err := websock.Address(address)
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(target.Path, "/v1/mux")
	if link := sessionLink.FindStringIndex(base); link != nil {
		base = base[:link[0]]
	}
	target.Path = strings.TrimSuffix(base, "/") + "/v1/mux"
	return target, nil
}

// sessionLink is the end of a share's link, which is as good an address as any.
var sessionLink = regexp.MustCompile(`/s/([a-z0-9-]+/)?[^/]+$`)

// NewClient speaks to a server over conn, and takes over closing it.
func NewClient(conn io.ReadWriteCloser) (*Client, error) {
	config := wire.Config()
	config.MaxStreamWindowSize = clientWindow
	config.KeepAliveInterval, config.ConnectionWriteTimeout = clientHeartbeat, clientPatience
	session, err := wire.Client(conn, config)
	if err != nil {
		return nil, err
	}
	return &Client{session: session}, nil
}

// Close ends the connection and all its streams. Sessions go on.
func (c *Client) Close() error { return c.session.Close() }

// Open starts a verb. The caller must close the stream.
func (c *Client) Open(request Request) (*Stream, error) {
	opening, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if len(opening) > wire.MaxPayload {
		return nil, fmt.Errorf("%w: the arguments come to over %d MiB; send takes any amount on its standard input", sessions.ErrLimit, wire.MaxPayload>>20)
	}
	stream, err := c.session.OpenStream()
	if err != nil {
		return nil, err
	}
	s := &Stream{stream: stream, reader: bufio.NewReader(stream), frames: wire.NewWriter(stream)}
	if err := s.frames.Write(wire.Open, opening); err != nil {
		stream.Close()
		return nil, err
	}
	return s, nil
}

// A Stream is the client's end of one verb. One goroutine receives, while any may send.
type Stream struct {
	stream *yamux.Stream
	reader *bufio.Reader
	buffer []byte
	frames *wire.Writer
}

// Receive returns the next frame, whose payload is valid until the next call. The last is
// FrameExit; a stream that ends without one has lost its link, and gives io.ErrUnexpectedEOF.
func (s *Stream) Receive() (Frame, error) {
	frame, err := wire.Read(s.reader, s.buffer)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	s.buffer = frame.Payload
	return Frame{FrameType(frame.Type), frame.Payload}, err
}

// Send sends one frame.
func (s *Stream) Send(frame Frame) error { return s.frames.Write(wire.Type(frame.Type), frame.Payload) }

// Write sends input, and blocks while the program does not read.
func (s *Stream) Write(p []byte) (int, error) { return s.frames.Bytes(wire.Data).Write(p) }

// CloseInput ends the verb's standard input.
func (s *Stream) CloseInput() error { return s.frames.Write(wire.Data, nil) }

// Resize tells the server the new size of the client's terminal.
func (s *Stream) Resize(cols, rows int) error {
	return s.frames.WriteJSON(wire.Resize, sessions.Size{Cols: cols, Rows: rows})
}

// Close ends the verb if it is still running. An attached session goes on.
func (s *Stream) Close() error { return s.stream.Close() }
