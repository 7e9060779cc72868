package sessions

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

func TestRestWaitsForReadersThatAreBehind(t *testing.T) {
	var user *fakeUser
	var tail *Tail
	st := archivingStore(t, t.TempDir())
	s := printLongLines(t, st, func(s *Session) {
		user, tail = attachUser(t, s, ViewerOptions{Size: defaultSize}), s.Tail(-1, true)
	})
	defer tail.Close()
	wantWhole := func(behind string) {
		t.Helper()
		if s.rest(); journalSize(s) != s.Info().Offset {
			t.Fatalf("with %s behind, the journal holds %d bytes of %d", behind, journalSize(s), s.Info().Offset)
		}
	}
	wantWhole("a viewer and a tail")
	if sent := user.readUntil(t, "printed"); !strings.Contains(sent, longLines()) {
		t.Errorf("the viewer was sent %d bytes of %d", len(sent), len(longLines()))
	}
	wantWhole("a tail")
	readToTheEnd(t, tail)
	if st.restQuiet(time.Now().Add(restAfter)); !restsSoon(t, s) {
		t.Errorf("with nobody behind, the journal holds %d bytes", journalSize(s))
	}
}

// restsSoon allows for the housekeeper, which may have taken the session first.
func restsSoon(t *testing.T, s *Session) bool {
	t.Helper()
	for ctx := patient(t); journalSize(s) != restingJournal && ctx.Err() == nil; {
		time.Sleep(time.Millisecond)
	}
	return journalSize(s) == restingJournal
}

func readToTheEnd(t *testing.T, tail *Tail) {
	t.Helper()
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

func TestRestLosesNothingForReadersThatComeBack(t *testing.T) {
	var users []*fakeUser
	var since int64
	s := printLongLines(t, archivingStore(t, t.TempDir()), func(s *Session) {
		for _, follow := range []bool{false, true} {
			u := attachUser(t, s, ViewerOptions{Size: defaultSize, FollowSize: follow})
			u.viewer.Leave()
			users = append(users, u)
		}
		since = s.Info().Offset
	})
	want := string(s.Capture(true, false))
	if s.rest(); journalSize(s) != restingJournal {
		t.Fatalf("the journal holds %d bytes", journalSize(s))
	}
	if s.mu.Lock(); s.noted < s.journal.Start() {
		t.Errorf("the checkpoint is at %d, and the journal starts at %d", s.noted, s.journal.Start())
	}
	s.mu.Unlock()

	if got := string(s.Capture(true, false)); got != want {
		t.Errorf("the history has %d bytes, and had %d", len(got), len(want))
	}
	for i, u := range users {
		u.reconnect(t, s)
		u.readUntil(t, "printed")
		if u.viewer.Leave(); string(u.terminal.AppendText(nil, true)) != want {
			t.Errorf("viewer %d shows %d lines", i, bytes.Count(u.terminal.AppendText(nil, true), []byte("line")))
		}
	}
	tail := s.Tail(since, false)
	defer tail.Close()
	readToTheEnd(t, tail)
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
