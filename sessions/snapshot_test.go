package sessions

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The files in testdata/format1 were written by the first release, and must open in every later one.
func TestFormatOneOpens(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(filepath.Join(dir, snapshotDir), os.DirFS("testdata/format1")))
	s := must(openStore(t, dir).Find("format one"))(t)

	info := s.Info()
	if info.State != Exited || *info.ExitCode != 5 || info.Dir != "/usr" || info.Title != "a title" || info.Cols != 20 || info.Rows != 3 {
		t.Errorf("the session is %+v", info)
	}
	if text := string(s.Capture(true, false)); text != "1\n2\n3\n4\n5\nred 日本\n" {
		t.Errorf("its history is %q", text)
	}
	tail := s.Tail(0, false)
	defer tail.Close()
	if log, _, err := tail.Next(patient(t)); err != nil || !bytes.HasSuffix(log, []byte("5\r\n\x1b[31mred 日本")) {
		t.Errorf("its journal is %q, %v", log, err)
	}
}

func TestUnreadableSnapshotsAreNamedAndLeftAlone(t *testing.T) {
	good := snapshot{facts: facts{ID: "a", Size: defaultSize}, screen: []byte("screen")}.appendTo(nil)
	for want, data := range map[string][]byte{
		"not a session snapshot": nil,
		"checksum":               good[:len(good)-1],
		"has format 3":           bytes.Replace(good, []byte("session 1"), []byte("session 3"), 1),
		"unexpected EOF":         appendHeaded(nil, compressedVersion),
		"out of range":           snapshot{}.appendTo(nil),
	} {
		if _, err := decodeSnapshot(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		dir := t.TempDir()
		path := filepath.Join(dir, snapshotDir, "a"+historySuffix)
		check(t, os.Mkdir(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, data, 0o600))
		if st := openStore(t, dir); len(st.List()) != 0 || !bytes.Equal(must(os.ReadFile(path))(t), data) {
			t.Errorf("a snapshot with %q was listed or changed", want)
		}
	}
}

func TestUnreadableScreenLeavesItsSessionListed(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, snapshotDir), 0o700))
	data := snapshot{facts: facts{ID: "a", Size: defaultSize}, screen: []byte("not a checkpoint")}.appendTo(nil)
	check(t, os.WriteFile(filepath.Join(dir, snapshotDir, "a"+screenSuffix), data, 0o600))
	if screen := must(openStore(t, dir).Find("a"))(t).Capture(true, false); len(screen) != 0 {
		t.Errorf("the screen is %q", screen)
	}
}

func TestUnreadableHistoryOfAListedSessionIsLeftAlone(t *testing.T) {
	for _, data := range [][]byte{
		[]byte("panemux-session 99 00000000\nfrom a later release"),
		snapshot{facts: facts{ID: "a", Size: defaultSize}, screen: []byte("panemux-vt 99\n")}.appendTo(nil),
	} {
		dir := t.TempDir()
		st := openStore(t, dir)
		s := startScript(t, st, "seq 100; exit 4")
		st.Shutdown()
		path := st.snapshotPath(s.id, historySuffix)
		check(t, os.WriteFile(path, data, 0o600))

		st = openStore(t, dir)
		s = must(st.Find(s.id))(t)
		check(t, s.Send(patient(t), []byte("\n")))
		awaitExit(t, s)
		st.Shutdown()

		s = must(openStore(t, dir).Find(s.id))(t)
		if code := s.Info().ExitCode; code == nil || *code != 4 || !bytes.HasPrefix(s.Capture(true, false), []byte("ready\n1\n")) {
			t.Errorf("the result was not saved elsewhere: %+v\n%s", s.Info(), s.Capture(true, false))
		}
		if now := must(os.ReadFile(path))(t); !bytes.Equal(now, data) {
			t.Errorf("%q became %.50q", data, now)
		}
	}
}

func TestColourfulHistoryIsSavedCompressed(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
	dir := t.TempDir()
	var text bytes.Buffer
	for line := range 3000 {
		for column := range 100 {
			fmt.Fprintf(&text, "\x1b[38;5;%dm%c", 16+(line+column)%216, 'a'+column%26)
		}
		text.WriteString("\n")
	}
	check(t, os.WriteFile(filepath.Join(dir, "text"), text.Bytes(), 0o600))
	st := openStore(t, dir)
	s := awaitExit(t, must(st.Create(Spec{Dir: dir, Argv: []string{"cat", "text"}}))(t))
	history := s.Capture(true, true)
	st.Shutdown()
	if size := must(os.Stat(st.snapshotPath(s.id, historySuffix)))(t).Size(); size > plainLimit {
		t.Errorf("the file has %d bytes", size)
	}
	if !bytes.Equal(must(openStore(t, dir).Find(s.id))(t).Capture(true, true), history) {
		t.Error("the history came back changed")
	}
}
