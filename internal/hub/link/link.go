// Package link is the protocol between a hub and a host. docs/link.md describes it.
//
// The two are upgraded months apart, so it only grows: a field or a purpose may be added, and none may change its meaning.
package link

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/internal/wire"
	"github.com/panemux/panemux/keys"
	"github.com/panemux/panemux/sessions"
)

// Version goes up when one side needs to know that the other has something new.
const Version = 1

// Route is the WebSocket that a host opens, below the hub's address.
const Route = "/v1/join"

// How many streams a link carries at once: to a host, and from one hub to another.
const (
	MaxStreams    = 4096
	MaxHubStreams = 32 << 10
)

// MaxEvent bounds the JSON of one event from a host, which may take thirty times that to decode.
const MaxEvent = roster.MaxSessionSize

// A Hello is what a host says of itself, in the request that opens its link.
type Hello struct {
	Link    int    `json:"link"`
	Version string `json:"version"`
	// Instance is a secret that lasts as long as the host's process. It tells that host from a second machine with its token.
	Instance string `json:"instance"`
	HostKey  string `json:"host_key,omitempty"`
	ReadOnly bool   `json:"read_only,omitempty"`
}

// A Welcome is the hub's answer.
type Welcome struct {
	Link    int    `json:"link"`
	Version string `json:"version"`
	Name    string `json:"name"` // the host's
	// WebURL and SSH are where people reach the hub. SSH is a command line, and empty without that door.
	WebURL string `json:"web_url"`
	SSH    string `json:"ssh,omitempty"`
}

const headerName = "Panemux-Link"

// Header returns one that holds a Hello or a Welcome.
func Header[T Hello | Welcome](message T) http.Header {
	text, _ := json.Marshal(message) // It has only text and numbers.
	return http.Header{headerName: {string(text)}}
}

// FromHeader is the reverse of Header.
func FromHeader[T Hello | Welcome](header http.Header) (message T, err error) {
	if json.Unmarshal([]byte(header.Get(headerName)), &message) != nil {
		return message, fmt.Errorf("the header %s is missing or malformed; does a proxy drop it?", headerName)
	}
	return message, nil
}

// Greet is the type of each stream's first frame, which holds a Greeting. Only a hub opens streams.
const Greet wire.Type = 8

// A Purpose says what follows a greeting.
type Purpose string

// The purposes.
const (
	Call   Purpose = "call"   // a verb, as on mux
	Ask    Purpose = "ask"    // a service.Question in OPEN; then its answer in DATA, and EXIT
	Feed   Purpose = "feed"   // the host's list, and then its events
	View   Purpose = "view"   // a ViewRequest in OPEN, and a viewer
	Tunnel Purpose = "tunnel" // EXIT from the host and then, if its status is 0, a door's own bytes
)

// The purposes between two hubs.
const (
	Reports   Purpose = "reports"   // lines of JSON: each a roster.Report one way, and a Sync the other
	Relay     Purpose = "relay"     // a stream to the greeting's Host, from its own greeting on
	Challenge Purpose = "challenge" // EXIT, with status 0 if the link of the greeting's Host answers
)

// A Greeting says what a stream is for, and for whom.
type Greeting struct {
	Purpose  Purpose          `json:"purpose"`
	As       keys.Voucher     `json:"as"`
	Remote   string           `json:"remote,omitempty"` // the caller's address
	Env      []string         `json:"env,omitempty"`
	Display  sessions.Display `json:"display,omitzero"`
	WholeIDs bool             `json:"whole_ids,omitempty"`
	Tunnel   service.Tunnel   `json:"tunnel,omitzero"`

	Host string `json:"host,omitempty"` // between two hubs
	// Nearby is for a hub's own machine, and any other host ignores it.
	Nearby *Nearby `json:"nearby,omitempty"`
}

// Nearby is what has a meaning only on the machine that a caller has come to. Its fields are those of a service.Caller.
type Nearby struct {
	Dir         string   `json:"dir,omitempty"`
	AgentSocket string   `json:"agent,omitempty"`
	Inside      string   `json:"inside,omitempty"`
	Env         []string `json:"env,omitempty"`
}

// The types of a feed's events, besides those of sessions.
const (
	Listed   sessions.EventType = "listed"   // one session of the whole list
	Complete sessions.EventType = "complete" // the end of that list
)

// FirstSync is the number of the Sync by which a hub says that it has a host's list, and so that the host is online.
const FirstSync = 0

// A Sync is a MARK from the hub on a feed. The host sends it back after every event so far, and after the present state of Session.
type Sync struct {
	Number  int64  `json:"number"`
	Session string `json:"session,omitempty"`
	Host    string `json:"host,omitempty"` // between two hubs
}
