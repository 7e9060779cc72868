package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAFullLogMovesAside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "server.log")
	log, err := OpenLog(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, maxLogSize-int64(len("fits\n"))); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(log, "fits")
	fmt.Fprintln(log, "next")
	old, _ := os.ReadFile(path + ".1")
	if text, _ := os.ReadFile(path); string(text) != "next\n" || len(old) != maxLogSize {
		t.Errorf("the log holds %.20q, and the one before it %d bytes", text, len(old))
	}
}
