package audit

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/keys"
)

func open(t *testing.T, secrets ...string) (l *Log, path string, logged *bytes.Buffer) {
	t.Helper()
	path, logged = filepath.Join(t.TempDir(), "audit.log"), new(bytes.Buffer)
	l, err := Open(path, slog.New(slog.NewTextHandler(logged, nil)), secrets...)
	check(t, err)
	t.Cleanup(func() { check(t, l.Close()) })
	return l, path, logged
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []Entry {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	var entries []Entry
	for line := range bytes.Lines(data) {
		var e Entry
		check(t, json.Unmarshal(line, &e))
		entries = append(entries, e)
	}
	return entries
}

func size(t *testing.T, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info.Size()
}

func TestEntriesAreSafeLines(t *testing.T) {
	l, path, _ := open(t, "hunter2", "")
	l.Record(Entry{Event: "exec", Who: "pmx_ABC234", Detail: "a\n{}\u009b2J ?token=pmx_XYZ&p=hunter2"})
	l.Record(Entry{Event: "exec", Who: "ann", Detail: strings.Repeat("é", 1<<16)})
	entries := read(t, path)
	if want := (Entry{Event: "exec", Who: redacted, Detail: "a\n{}\uFFFD2J ?token=[redacted]&p=[redacted]"}); entries[0] != want {
		t.Errorf("got %+v, want %+v", entries[0], want)
	}
	if entries[1].Detail != strings.Repeat("é", maxField) {
		t.Errorf("a long detail has %d bytes", len(entries[1].Detail))
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
}

func TestRotationBoundsTheLog(t *testing.T) {
	l, path, _ := open(t)
	for range oldFiles + 3 {
		check(t, os.Truncate(path, maxFileSize-1))
		l.Record(Entry{Event: "login", Who: "ann"})
	}
	files, err := filepath.Glob(path + "*")
	check(t, err)
	if len(files) != oldFiles+1 || len(read(t, path)) != 1 || size(t, path+".1") != maxFileSize-1 {
		t.Errorf("got the files %v", files)
	}
}

func TestFloodsCannotRotateTheMainFile(t *testing.T) {
	l, path, _ := open(t)
	guest := Entry{Event: "login", Who: "guest-1", Role: keys.Guest}
	for range maxHourly {
		l.Record(guest)
	}
	flood := []Entry{{Event: "login"}, {Event: "refused", Who: "ann"}, guest}
	for _, e := range flood {
		l.Record(e)
	}
	if n := len(read(t, path)); n != maxHourly+len(flood) {
		t.Errorf("while there is room, the main file got %d entries", n)
	}

	check(t, os.Truncate(path, maxFileSize/2))
	l.Record(Entry{Event: "exec", Who: "ann", Role: keys.Owner})
	l.Record(Entry{Event: "attach", Who: "guest-2", Role: keys.Guest})
	for _, e := range flood {
		l.Record(e)
	}
	if got := read(t, path+overflowSuffix); !slices.Equal(got, flood) {
		t.Errorf("past half, the overflow file got %+v, want the flood alone", got)
	}
}

func TestFullDisk(t *testing.T) {
	l, path, logged := open(t)
	entry := Entry{Event: "login", Who: "ann"}
	l.Record(entry)

	// A limit on file size cuts a write short, as a full disk does.
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size(t, path)) + 10, Max: usual.Max}))
	for range 3 {
		l.Record(entry)
	}
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))

	l.Record(entry)
	entries := read(t, path)
	if len(entries) != 3 || entries[1].Detail != "3 entries could not be written" || entries[2] != entry {
		t.Errorf("got %+v", entries)
	}
	if n := strings.Count(logged.String(), "cannot write"); n != 1 {
		t.Errorf("the failure was logged %d times", n)
	}
}
