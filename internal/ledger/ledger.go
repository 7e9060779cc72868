// Package ledger is what several hubs keep in common: tables of records in JetStream's key-value store, of which each hub has a copy.
//
// Reading never waits for NATS, and changing always does. Every name and record is sealed, so NATS holds nothing that it can read.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/panemux/panemux/internal/sys/seal"
	"github.com/panemux/panemux/internal/sys/wake"
)

const (
	// A hub that has changed something says so on changedSubject. In case that is lost, each also looks every pollInterval.
	changedSubject = "panemux.changed"
	pollInterval   = 500 * time.Millisecond

	// requestTime is short, since a request to a server that has just gone is never answered, and the next may be.
	requestTime = time.Second
	retryPause  = 100 * time.Millisecond

	// electionTime is how long NATS may take to choose a new leader. A change waits that long, and a hub stays ready.
	electionTime = 15 * time.Second

	// freshTime is the age past which a copy is checked before a login relies on it.
	freshTime = 3 * pollInterval
)

// ErrUnavailable is wrapped by the error for whatever cannot be done without NATS.
var ErrUnavailable = errors.New("this hub cannot reach the store that the hubs share")

// ErrCutOff is the error for a credential that may be good, once the grace has run out. Another hub may take it.
var ErrCutOff = errors.New("this hub is cut off from the others, and admits only the credentials in its own files")

// Config configures a Ledger.
type Config struct {
	Conn *nats.Conn
	Key  *seal.Key
	// Grace is how long the copy is trusted once it can no longer be checked.
	Grace time.Duration
	Log   *slog.Logger
}

// A Ledger is safe for concurrent use. Tables and hooks are added before Start.
type Ledger struct {
	config Config
	js     jetstream.JetStream

	tables   map[string]table
	imports  *Table[time.Time]
	onLoad   []func() error
	onChange []func()

	standing atomic.Pointer[standing]
	lapse    *time.Timer

	syncing sync.Mutex // held while the copy is brought up to date, and while followers are told
	copy    replica

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// A standing says how far the copy can be relied on.
type standing struct {
	buckets   *buckets  // nil until it has been loaded
	imported  bool      // the hooks of OnLoad have run on these buckets
	confirmed time.Time // when it was last known to be whole
	tried     time.Time // when the last check began
	failure   error     // of that check
}

// New returns a ledger that is empty until it is started. The caller must close it.
func New(config Config) (*Ledger, error) {
	js, err := jetstream.New(config.Conn)
	if err != nil {
		return nil, err
	}
	l := &Ledger{config: config, js: js, tables: map[string]table{}}
	l.standing.Store(&standing{failure: errors.New("it has not been asked yet")})
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.lapse = time.AfterFunc(config.Grace, l.distrust)
	l.imports = NewTable[time.Time](l, "imports", nil)
	return l, nil
}

// OnLoad has load run when the ledger has been read for the first time, or has been replaced by another, until it succeeds.
func (l *Ledger) OnLoad(load func() error) { l.onLoad = append(l.onLoad, load) }

// OnChange has changed called after the tables' own followers, and when the ledger is loaded or loses trust. Like them, it must not use the ledger's store.
func (l *Ledger) OnChange(changed func()) { l.onChange = append(l.onChange, changed) }

// Start keeps the copy up to date from now on. It returns how the first try went, and goes on whatever that is.
func (l *Ledger) Start() error {
	changed := make(chan struct{}, 1)
	notices, err := l.config.Conn.Subscribe(changedSubject, func(*nats.Msg) { wake.Up(changed) })
	if err != nil {
		return err
	}
	err = l.step()
	l.workers.Go(func() {
		defer notices.Unsubscribe() //nolint:errcheck // The connection may be closed already.
		l.follow(changed, err)
	})
	return err
}

// Close does not close the connection.
func (l *Ledger) Close() {
	l.stop()
	l.workers.Wait()
	l.lapse.Stop()
}

func (l *Ledger) follow(changed <-chan struct{}, last error) {
	polls, sweeps := time.Tick(pollInterval), time.Tick(markerLife)
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-sweeps:
			if err := l.sweep(); err != nil {
				l.config.Log.Warn("cannot clear old removals out of the shared store", "cause", err)
			}
		case <-changed:
		case <-polls:
		}
		switch err := l.step(); {
		case l.ctx.Err() != nil, (err == nil) == (last == nil):
		case err == nil:
			l.config.Log.Info("the shared store is in reach")
			last = nil
		default:
			l.config.Log.Warn("the shared store is out of reach", "cause", err)
			last = err
		}
	}
}

// step brings the copy up to date, and has this hub's own records imported if they are not yet.
func (l *Ledger) step() error {
	if err := l.catchUp(); err != nil {
		return err
	}
	loaded := l.standing.Load()
	if loaded.imported {
		return nil
	}
	for _, load := range l.onLoad {
		if err := load(); err != nil {
			return err
		}
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	now := *l.standing.Load()
	now.imported = now.buckets == loaded.buckets
	l.standing.Store(&now)
	l.announceLocked()
	return nil
}

// Key is the one that every hub has.
func (l *Ledger) Key() *seal.Key { return l.config.Key }

// Loaded reports whether the ledger has been read, and has this hub's own records.
func (l *Ledger) Loaded() bool { return l.standing.Load().imported }

// Trusted reports whether the copy was known to be whole within the grace.
func (l *Ledger) Trusted() bool { return time.Since(l.standing.Load().confirmed) < l.config.Grace }

// Confirmed returns when the copy was last known to be whole, which is zero if it never was.
func (l *Ledger) Confirmed() time.Time { return l.standing.Load().confirmed }

// Ready returns nil if the hub can do all that a hub does, or soon will.
func (l *Ledger) Ready() error {
	switch s := l.standing.Load(); {
	case !l.config.Conn.IsConnected():
		return unavailable(errNoConnection)
	case s.failure != nil && (!s.imported || time.Since(s.confirmed) > min(electionTime, l.config.Grace)):
		return unavailable(s.failure)
	case !s.imported:
		return unavailable(errors.New("this hub's own records are still to be imported"))
	}
	return nil
}

// Refresh is for before a login. It brings in what has been done on other hubs until now, if the copy
// lacks what was asked for or is old. While the store is out of reach it does not wait.
func (l *Ledger) Refresh(lacking bool) {
	if s := l.standing.Load(); s.failure == nil && (lacking || time.Since(s.confirmed) > freshTime) {
		_ = l.catchUp() // The copy is then all that there is.
	}
}

// distrust announces that the grace has run out.
func (l *Ledger) distrust() {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if l.Trusted() || l.ctx.Err() != nil {
		return
	}
	l.config.Log.Error("the shared store has been out of reach for too long; only the credentials in this hub's own files now hold", "grace", l.config.Grace)
	l.announceLocked()
}

func (l *Ledger) announceLocked() {
	for _, changed := range l.onChange {
		changed()
	}
}

var errNoConnection = errors.New("there is no connection to NATS")

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// persist tries do until it succeeds, for as long as an election takes. Without a connection it gives up sooner.
func (l *Ledger) persist(do func() error) error {
	for began := time.Now(); ; {
		err := do()
		if err == nil {
			return nil
		}
		if waited := time.Since(began); waited > electionTime || waited > requestTime && !l.config.Conn.IsConnected() || l.ctx.Err() != nil {
			return unavailable(err)
		}
		time.Sleep(retryPause)
	}
}

// request bounds one round trip.
func request[T any](l *Ledger, do func(context.Context) (T, error)) (answer T, err error) {
	if !l.config.Conn.IsConnected() {
		return answer, errNoConnection
	}
	ctx, cancel := context.WithTimeoutCause(l.ctx, requestTime, errors.New("JetStream has not answered"))
	defer cancel()
	if answer, err = do(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}
