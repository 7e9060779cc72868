//go:build slow

package integration

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestAIOLargeFileInBoundedMemory(t *testing.T) {
	const size, mostKiB = 1 << 30, 200 << 10
	c := startAIO(t)
	c.http.Timeout *= 10
	shell := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script, harness.Token, c.base)
		cmd.Dir, cmd.Env = c.server.Home, c.server.Env
		harness.Output(t, cmd)
	}
	shell(fmt.Sprintf(`{ echo needle; yes 'a line of a large file, with é in it'; } | head -c %d >sent; echo end >>sent`, size))
	shell(`curl -fsS -H "X-AIO-API-Key: $0" "$1"v1/file/upload -F file=@sent -F path=stored`)
	shell(`curl -fsS -H "X-AIO-API-Key: $0" "$1"v1/file/download?path=stored | cmp - sent; rm sent`)
	c.file("replace", "file", "stored", "old_str", "needle", "new_str", "pin").want("data.replaced_count", 1)
	c.file("search", "file", "stored", "regex", "^pin").want("data.line_numbers", "[0]")
	resp := c.open("POST", "v1/file/read", strings.NewReader(`{"file":"stored"}`))
	defer resp.Body.Close()
	if n, err := io.Copy(io.Discard, resp.Body); err != nil || n < size {
		t.Errorf("read gave %d bytes, %v", n, err)
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.server.PID()))
	harness.Check(t, err)
	peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]))
	if t.Logf("the server's peak memory was %d MiB", peak>>10); peak > mostKiB {
		t.Fail()
	}
}
