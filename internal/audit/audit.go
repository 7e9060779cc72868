// Package audit keeps a bounded log, in JSON lines, of who did what.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/panemux/panemux/keys"
)

const (
	formatVersion = 1
	maxFileSize   = 8 << 20
	oldFiles      = 3    // kept after rotation
	maxField      = 1024 // characters; the rest is cut
	// overflowSuffix names the file that takes what the main one has no room for.
	overflowSuffix = ".overflow"
	// maxHourly is how many entries a guest, watcher or host causes before the rest count as a flood.
	maxHourly = 200
)

// Entry is one thing that happened.
type Entry struct {
	Event   string    `json:"event"`         // login, refused, attach, run, exec, transfer, forward, share, ...
	Who     string    `json:"who,omitempty"` // empty for someone who has not logged in
	Role    keys.Role `json:"role,omitempty"`
	Door    string    `json:"door,omitempty"`
	Remote  string    `json:"remote,omitempty"`
	Session string    `json:"session,omitempty"`
	Detail  string    `json:"detail,omitempty"`
}

// Log is an audit log. It is safe for concurrent use.
type Log struct {
	log     *slog.Logger
	secrets []string

	mu       sync.Mutex
	main     *rotatingFile
	overflow *rotatingFile
	lost     int // entries that could not be written, and have not yet been owned up to
	closed   bool
	hour     time.Time
	hourly   map[string]int // entries since hour, by guest or watcher
}

// Open opens the log at path for appending. Failures to write it are reported to log.
// Tokens that package keys made never reach the file, and nor do the given secrets.
func Open(path string, log *slog.Logger, secrets ...string) (*Log, error) {
	l := &Log{
		log:      log,
		secrets:  secrets,
		main:     &rotatingFile{path: path, keep: oldFiles},
		overflow: &rotatingFile{path: path + overflowSuffix, keep: 1},
	}
	if err := l.main.open(); err != nil {
		return nil, fmt.Errorf("audit log: %w", err)
	}
	return l, nil
}

// Record appends e. If the disk is full the server carries on,
// and the log says how many entries it lost once there is room.
func (l *Log) Record(e Entry) {
	line := l.format(e)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	if l.lost > 0 {
		notice := Entry{Event: "lost", Detail: fmt.Sprintf("%d entries could not be written", l.lost)}
		line = append(l.format(notice), line...)
	}
	if err := l.fileForLocked(e).append(line); err != nil {
		if l.lost == 0 {
			l.log.Error("cannot write the audit log", "error", err)
		}
		l.lost++
		return
	}
	l.lost = 0
}

// fileForLocked keeps a flood from pushing real entries out: it gets
// no more than the first half of the main file, and so never rotates it.
func (l *Log) fileForLocked(e Entry) *rotatingFile {
	if l.mayBeFloodLocked(e) && l.main.size >= maxFileSize/2 {
		return l.overflow
	}
	return l.main
}

// mayBeFloodLocked reports whether someone who is not an owner could cause e at will.
func (l *Log) mayBeFloodLocked(e Entry) bool {
	if e.Who == "" || e.Event == "refused" {
		return true
	}
	if e.Role != keys.Guest && e.Role != keys.Watcher && e.Role != keys.Machine {
		return false
	}
	if time.Since(l.hour) >= time.Hour {
		l.hour, l.hourly = time.Now(), map[string]int{}
	}
	l.hourly[e.Who]++
	return l.hourly[e.Who] > maxHourly
}

// Close closes the log. Later entries are dropped.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return errors.Join(l.main.close(), l.overflow.close())
}

func (l *Log) format(e Entry) []byte {
	for _, secret := range l.secrets {
		if secret != "" {
			e.Detail = strings.ReplaceAll(e.Detail, secret, redacted)
		}
	}
	for _, field := range []*string{&e.Who, &e.Remote, &e.Session, &e.Detail} {
		*field = clean(*field)
	}
	line, _ := json.Marshal(struct { // strings and the present time always marshal
		Version int       `json:"v"`
		Time    time.Time `json:"time"`
		Entry
	}{formatVersion, time.Now().UTC(), e})
	return append(line, '\n')
}

const redacted = "[redacted]"

var (
	token = regexp.MustCompile(keys.TokenPrefix + `[A-Z2-7]+`)
	// JSON escapes the other control characters; these would reach a reader's terminal.
	rawControls = regexp.MustCompile(`[\x{7f}-\x{9f}]`)
)

func clean(text string) string {
	text = fmt.Sprintf("%.*s", maxField, text)
	return rawControls.ReplaceAllString(token.ReplaceAllString(text, redacted), "\uFFFD")
}
