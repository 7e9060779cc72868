package ledger

import (
	"encoding/hex"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/panemux/panemux/internal/ledger/natstest"
	"github.com/panemux/panemux/internal/sys/seal/sealtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a ledger that has not been started.
func open(t *testing.T, server *natstest.Server, key string) *Ledger {
	conn, err := nats.Connect(server.URL(), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.ReconnectBufSize(-1))
	check(t, err)
	t.Cleanup(conn.Close)
	l, err := New(Config{Conn: conn, Key: sealtest.Key(t, key), Grace: time.Minute, Log: slog.New(slog.DiscardHandler)})
	check(t, err)
	t.Cleanup(l.Close)
	return l
}

func started[T any](t *testing.T, server *natstest.Server) *Table[T] {
	table := NewTable[T](open(t, server, "hubs"), "things", nil)
	check(t, table.ledger.Start())
	return table
}

func set[T any](name string, record T) func(map[string]T) error {
	return func(records map[string]T) error {
		records[name] = record
		return nil
	}
}

func want[T comparable](t *testing.T, table *Table[T], wanted map[string]T) {
	t.Helper()
	if got, err := table.Read(); err != nil || !maps.Equal(got, wanted) {
		t.Fatalf("the records are %v (%v), not %v", got, err, wanted)
	}
}

func TestNoEditIsLostOrDoubledAmongHubs(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	tables := []*Table[int]{started[int](t, server), started[int](t, server), started[int](t, server)}
	var editing sync.WaitGroup
	var firsts atomic.Int32
	for _, table := range tables {
		editing.Go(func() {
			for range 15 {
				if err := table.Edit(func(counts map[string]int) error { counts["n"]++; return nil }); err != nil {
					t.Error(err)
				}
			}
			if first, err := table.ledger.Claim("the prize"); err != nil {
				t.Error(err)
			} else if first {
				firsts.Add(1)
			}
		})
	}
	editing.Wait()
	want(t, tables[0], map[string]int{"n": 45})
	if firsts.Load() != 1 {
		t.Errorf("%d hubs were first", firsts.Load())
	}

	check(t, tables[1].Edit(func(counts map[string]int) error { clear(counts); return nil }))
	want(t, tables[2], map[string]int{})
	check(t, tables[2].Edit(set("n", 1)))
	want(t, started[int](t, server), map[string]int{"n": 1})
}

func TestARecordOfALaterVersionIsNeitherReadNorReplaced(t *testing.T) {
	t.Parallel()
	type earlier struct{ Role string }
	type later struct{ Role, Limit string }
	server := natstest.Start(t)
	old, upgraded := started[earlier](t, server), started[later](t, server)
	check(t, upgraded.Edit(set("key", later{"owner", "one host"})))
	want(t, old, map[string]earlier{})
	if old.Edit(set("key", earlier{"owner"})) == nil {
		t.Error("the earlier version has replaced it")
	}
	check(t, old.Edit(set("other", earlier{"watcher"})))
	want(t, upgraded, map[string]later{"key": {"owner", "one host"}, "other": {Role: "watcher"}})
}

func TestAnotherKeyIsRefusedByName(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	started[int](t, server)
	if err := open(t, server, "strangers").Start(); !errors.Is(err, ErrForeign) {
		t.Fatalf("it started with %v", err)
	}
}

func TestAWipedStoreRevokesNothingUntilAHubBeginsAnother(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	var followed atomic.Pointer[map[string]int]
	table := NewTable(open(t, server, "hubs"), "things", func(records map[string]int) { followed.Store(&records) })
	loads := make(chan bool, 2)
	table.ledger.OnLoad(func() error { loads <- true; return nil })
	check(t, table.ledger.Start())
	<-loads
	check(t, table.Edit(set("n", 1)))

	server.Kill()
	if err := table.Edit(set("n", 2)); !errors.Is(err, ErrUnavailable) || table.ledger.Ready() == nil {
		t.Errorf("without NATS, an edit gave %v", err)
	}
	check(t, os.RemoveAll(filepath.Join(server.Dir, "jetstream")))
	back := table.ledger.config.Conn.StatusChanged(nats.CONNECTED)
	server.StartAgain()
	<-back
	if table.ledger.catchUp() == nil || (*followed.Load())["n"] != 1 {
		t.Errorf("the empty store has been taken for %v", *followed.Load())
	}

	check(t, started[int](t, server).Edit(set("m", 3)))
	<-loads
	want(t, table, map[string]int{"m": 3})
}

func TestFormatOne(t *testing.T) {
	t.Parallel()
	table := NewTable[int](open(t, natstest.Start(t), "hubs"), "things", nil)
	sealed, err := hex.DecodeString("48468741577af83f75e020f59f14d9b1747bd609a74803ace7a9c50fc59f3187d3ad832533bbb0a75aeeafa834eeb2a1adc217")
	check(t, err)
	table.apply(table.keyOf("n"), 1, sealed)
	if records := table.recordsLocked(); records["n"] != 7 {
		t.Errorf("the records are %v", records)
	}
}
