package sessions

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/archive"
)

// restLines make a few hundred kB, and fit a fakeUser's history.
const restLines = 900

func longLines() string {
	var output strings.Builder
	for i := range restLines {
		fmt.Fprintf(&output, "line %d%s\r\n", i, strings.Repeat("\x1b[m", 100))
	}
	return output.String()
}

func archivingStore(t *testing.T, dir string) *Store {
	t.Helper()
	return openArchivingStore(t, dir, archive.New(dir, archive.DefaultLimits, slog.New(slog.DiscardHandler)))
}

// printLongLines has a new session print them once attend has returned, and waits until they are archived.
func printLongLines(t *testing.T, st *Store, attend func(*Session)) *Session {
	t.Helper()
	file := filepath.Join(t.TempDir(), "output")
	check(t, os.WriteFile(file, []byte(longLines()+"printed"), 0o600))
	s := startScript(t, st, "stty raw; exec cat "+file+" -")
	attend(s)
	check(t, s.Send(patient(t), []byte("\n")))
	awaitText(t, s, "printed")
	for ctx := patient(t); s.archive != nil && s.archive.End() < s.Info().Offset && ctx.Err() == nil; {
		s.archive.Flush()
	}
	return s
}

func journalSize(s *Session) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal.End() - s.journal.Start()
}

func TestRestLosesNothingForReadersThatAreBehind(t *testing.T) {
	var users []*fakeUser
	var tail *Tail
	s := printLongLines(t, archivingStore(t, t.TempDir()), func(s *Session) {
		for _, options := range []ViewerOptions{{}, {}, {FollowSize: true}} {
			options.Size = defaultSize
			users = append(users, attachUser(t, s, options))
		}
		tail = s.Tail(-1, false)
	})
	defer tail.Close()
	want := string(s.Capture(true, false))
	if s.rest(); journalSize(s) != restingJournal {
		t.Fatalf("the journal holds %d bytes", journalSize(s))
	}

	if got := string(s.Capture(true, false)); got != want {
		t.Errorf("the history has %d bytes, and had %d", len(got), len(want))
	}
	for i, u := range users {
		if i > 0 {
			u.reconnect(t, s)
		}
		u.readUntil(t, "printed")
		if u.viewer.Leave(); string(u.terminal.AppendText(nil, true)) != want {
			t.Errorf("viewer %d shows %d lines", i, bytes.Count(u.terminal.AppendText(nil, true), []byte("line")))
		}
	}
	var output []byte
	for !bytes.HasSuffix(output, []byte("printed")) {
		data, _, err := tail.Next(patient(t))
		check(t, err)
		output = append(output, data...)
	}
	if string(output) != longLines()+"printed" {
		t.Errorf("a tail got %d bytes of %d", len(output), len(longLines()))
	}
}

func TestRestShedsNothingThatTheDiskLacks(t *testing.T) {
	for name, open := range map[string]func(*testing.T, string) *Store{"no archive": openStore, "no saved history": archivingStore} {
		t.Run(name, func(t *testing.T) {
			st := open(t, t.TempDir())
			s := printLongLines(t, st, func(s *Session) {
				if s.archive != nil {
					check(t, os.MkdirAll(filepath.Join(st.snapshotPath(s.id, historySuffix), "in the way"), 0o700))
				}
			})
			if s.rest(); journalSize(s) != s.Info().Offset {
				t.Errorf("the journal holds %d bytes of %d", journalSize(s), s.Info().Offset)
			}
		})
	}
}
