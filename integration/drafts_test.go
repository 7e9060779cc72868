package integration

import (
	"bytes"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestCrashDuringAWriteLeavesNoDraft(t *testing.T) {
	t.Parallel()
	server := harness.Start(t)
	drafts := func() []string {
		paths, _ := filepath.Glob(filepath.Join(server.Home, ".panemux-*"))
		return paths
	}
	body, header := uploadForm("file", strings.Repeat("x", 16<<20), "file")
	harness.Eventually(t, func() error {
		request, err := http.NewRequest(http.MethodPost, server.URL+"v1/file/upload?token="+harness.Token, bytes.NewReader(body))
		harness.Check(t, err)
		request.Header.Set("Content-Type", strings.TrimPrefix(header, "Content-Type: "))
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
		}()
		for waiting := true; waiting && len(drafts()) == 0; {
			select {
			case <-answered:
				waiting = false
			case <-time.After(time.Millisecond):
			}
		}
		server.Signal(syscall.SIGKILL)
		<-answered
		left := drafts()
		if server.Start(); len(left) == 0 {
			return errors.New("no kill has come in the middle of a write")
		}
		return nil
	})
	if left := drafts(); len(left) > 0 {
		t.Errorf("these are left: %q", left)
	}
}
