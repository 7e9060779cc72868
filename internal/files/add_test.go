package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func TestAddOverwritesNothingAndLeavesNoFailure(t *testing.T) {
	dir := t.TempDir()
	w := Host(dir)
	var adders sync.WaitGroup
	for _, name := range []string{"a.tar.gz", "a.tar.gz", "a.tar.gz", ".env", ".env"} {
		adders.Go(func() {
			if _, err := w.Add(filepath.Join(dir, name), func(io.Writer) error { return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	adders.Wait()
	if _, err := w.Add(filepath.Join(dir, ".env"), func(io.Writer) error { return io.ErrClosedPipe }); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed write gave %v", err)
	}

	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{".env", ".env-1", "a-1.tar.gz", "a-2.tar.gz", "a.tar.gz"}; !slices.Equal(names, want) {
		t.Errorf("the directory holds %q (%v), want %q", names, err, want)
	}
}
