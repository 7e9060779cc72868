package verbs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/console"
	"github.com/panemux/panemux/internal/roster"
	"github.com/panemux/panemux/sessions"
)

// How a search of every machine treats each host. One that is named has no limits.
const (
	// maxSearching is how many search at once.
	maxSearching = 32
	// searchTurn is how long the hits of others wait for those of a host with more recent sessions.
	searchTurn = time.Second
	// searchPatience is how long a host may keep the search waiting in all, and maxHostHits how much it may find.
	searchPatience = 30 * time.Second
	maxHostHits    = 100_000

	// maxHitSize is above a line of the greatest length, with its context.
	maxHitSize = 8 << 20
)

var errCutShort = errors.New("cut short; search it with --on")

// A hit is a matching line, and its session.
type hit struct {
	session sessions.Info
	archive.Hit
}

// A searcher is one machine's part in a search.
type searcher struct {
	host   string // empty for this one
	refs   []string
	active time.Time // its latest session's

	hits chan hit // nil until it has started, and closed once err is set
	err  error
}

// searchers returns the machines to search, the most recently active first. Whole says that the caller has named none.
func (v *searchVerb) searchers(r *request) (all []*searcher, whole bool, err error) {
	byHost := map[string]*searcher{}
	add := func(host string) *searcher {
		if byHost[host] == nil {
			byHost[host] = &searcher{host: host}
			all = append(all, byHost[host])
		}
		return byHost[host]
	}
	for _, ref := range v.IDs {
		host := r.on
		if host == "" {
			if host, err = r.service.Locate(r.caller, ref); err != nil {
				return nil, false, err
			}
		}
		add(host).refs = append(add(host).refs, ref)
	}
	if whole = len(all) == 0 && r.on == ""; whole {
		hosts, _, _ := r.hosts() // A refusal comes again with the search here.
		for _, host := range append(hosts, roster.Host{}) {
			if host.Name == "" || host.LastSeen != nil {
				add(host.Name)
			}
		}
	} else if len(all) == 0 {
		add(r.on)
	}
	if len(all) > 1 {
		listed, _ := r.service.List(r.caller)
		for _, session := range listed {
			if s := byHost[session.Host]; s != nil && session.LastActivity.After(s.active) {
				s.active = session.LastActivity
			}
		}
		slices.SortStableFunc(all, func(a, b *searcher) int { return b.active.Compare(a.active) })
	}
	return all, whole, nil
}

// searchAcross prints the hits of several machines, or of one host.
func (v *searchVerb) searchAcross(ctx context.Context, r *request, queue []*searcher, whole bool, out *hitPrinter) error {
	var searching sync.WaitGroup
	defer searching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var lacking []string
	for len(queue) > 0 && !out.done() {
		for _, s := range queue[:min(len(queue), maxSearching)] {
			if s.hits == nil {
				s.hits = make(chan hit)
				searching.Go(func() {
					defer close(s.hits)
					s.err = v.searchOne(ctx, r, s, whole)
				})
			}
		}
		s := queue[0]
		if queue = queue[1:]; !s.takeTurn(out) {
			queue = slices.Insert(queue, min(len(queue), maxSearching-1), s)
			continue
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case out.done() || s.err == nil:
		case !whole || s.host == "":
			return s.err
		case errors.Is(s.err, roster.ErrOffline):
			lacking = append(lacking, s.host+" (offline)")
		default:
			lacking = append(lacking, fmt.Sprintf("%s (%v)", s.host, s.err))
		}
	}
	if _ = out.flush(); len(lacking) > 0 { // It keeps its error.
		r.Warnf("this search lacks %s", strings.Join(lacking, ", "))
	}
	return nil
}

// takeTurn prints the searcher's hits, until it has kept the others waiting for a turn. It reports whether it has ended.
func (s *searcher) takeTurn(out *hitPrinter) (ended bool) {
	var waited time.Duration
	for found := 0; !out.done() && found < maxHostHits/10; found++ {
		var next hit
		var more bool
		select {
		case next, more = <-s.hits:
		default:
			_ = out.flush() // It keeps its error.
			began := time.Now()
			select {
			case next, more = <-s.hits:
				waited += time.Since(began)
			case <-time.After(searchTurn - waited):
				return false
			}
		}
		if !more {
			return true
		}
		out.print(next)
	}
	return out.done()
}

func (v *searchVerb) searchOne(ctx context.Context, r *request, s *searcher, limited bool) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	yield := func(found hit) bool {
		select {
		case s.hits <- found:
			return true
		case <-ctx.Done():
			return false
		}
	}
	if s.host == "" {
		return v.searchHere(ctx, r, s.refs, func() {}, func(found hit) bool {
			found.Text = bytes.Clone(found.Text) // The search goes on, and uses its buffer again.
			return yield(found)
		})
	}
	if !limited {
		return v.searchHost(ctx, r, s, yield)
	}
	// The time that a hit waits for its turn is not the host's.
	count, deadline := 0, time.Now().Add(searchPatience)
	patience := time.AfterFunc(searchPatience, func() { stop(errCutShort) })
	defer patience.Stop()
	return v.searchHost(ctx, r, s, func(found hit) bool {
		if count++; count > maxHostHits {
			stop(errCutShort)
			return false
		}
		patience.Stop()
		defer func(left time.Duration) {
			deadline = time.Now().Add(left)
			patience.Reset(left)
		}(time.Until(deadline))
		return yield(found)
	})
}

func (v *searchVerb) searchHost(ctx context.Context, r *request, s *searcher, yield func(hit) bool) error {
	lines, output := io.Pipe()
	var reading sync.WaitGroup
	var misread error
	reading.Go(func() {
		misread = readHits(lines, s.host, yield)
		lines.Close()
	})
	var complaint complaintWriter
	peer := console.NewPeer(console.Link{Stdin: strings.NewReader(""), Stdout: output, Stderr: &complaint})
	defer peer.Close()
	exit, err := r.hub.Pass(ctx, &Passing{Caller: r.caller, Peer: peer, To: s.host, Args: v.argsFor(s.refs)})
	output.Close()
	reading.Wait()
	if err = cmp.Or(context.Cause(ctx), misread, err); err == nil && exit.Status > statusNoMatch {
		err = errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "panemux: ")))
	}
	return err
}

func (v *searchVerb) argsFor(refs []string) []string {
	args := withFlags([]string{"search", "--json"},
		setFlag{v.IgnoreCase, "-i"}, setFlag{v.Fixed, "-F"}, setFlag{v.OldestFirst, "--oldest-first"},
		setFlag{v.Context > 0, fmt.Sprintf("--context=%d", v.Context)}, setFlag{v.Since != 0, fmt.Sprintf("--since=%d", v.Since)},
	)
	if v.Max != nil {
		args = append(args, fmt.Sprintf("--max=%d", *v.Max))
	}
	if v.MaxEach != nil {
		args = append(args, fmt.Sprintf("--max-each=%d", *v.MaxEach))
	}
	if v.Until != nil {
		args = append(args, fmt.Sprintf("--until=%d", *v.Until))
	}
	return append(append(args, "--", v.Pattern), refs...)
}

func readHits(from io.Reader, host string, yield func(hit) bool) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxHitSize)
	for lines.Scan() {
		var told jsonHit
		err := json.Unmarshal(lines.Bytes(), &told)
		session, ok := roster.Clean(host, sessions.Info{ID: told.ID, Name: told.Name})
		if err != nil || !ok {
			return errors.New("its answer is malformed")
		}
		found := archive.Hit{Before: plainLines(told.Before), After: plainLines(told.After)}
		found.Text, found.Offset, found.Time = []byte(plain(told.Line)), told.Offset, roster.Time(told.Time)
		if !yield(hit{session, found}) {
			return nil
		}
	}
	return lines.Err()
}

// plain leaves a true line as it is, since the emulator has made that.
func plain(line string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\t' {
			return unicode.ReplacementChar
		}
		return c
	}, line)
}

func plainLines(lines []string) []string {
	lines = lines[:min(len(lines), archive.MaxContext)]
	for i, line := range lines {
		lines[i] = plain(line)
	}
	return lines
}

// A complaintWriter keeps the start of what a host says on standard error.
type complaintWriter struct{ bytes.Buffer }

func (w *complaintWriter) Write(p []byte) (int, error) {
	const most = 1 << 10
	w.Buffer.Write(p[:min(len(p), most-w.Len())])
	return len(p), nil
}
