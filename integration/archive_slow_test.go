//go:build slow

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestTwentyMillionLinesOutlastTenCrashesAndAnAbsence(t *testing.T) {
	printThroughCrashes(t, 20_000_000, 10, func(*harness.Server, string) { time.Sleep(10 * time.Second) })
}

func TestQuotasHoldWithAThousandSessions(t *testing.T) {
	const quota = 32
	server := harness.Start(t, fmt.Sprint("--archive-size=", quota))
	client := server.Dial()
	var ids []string
	for range 1000 {
		ids = append(ids, strings.TrimSpace(harness.Verb(t, client, "new", "-d", "--", "sh", "-c", "head -c 100000 /dev/urandom | base64; echo end; exec cat")))
	}
	for _, id := range ids {
		harness.Verb(t, client, "await", id, "--for", "^end$")
	}
	wantOutput(t, server.Try("logs", ids[len(ids)-1], "--text", "--tail", "1"), "end\n")
	server.Do("close", ids[len(ids)-1])
	var used int
	_, err := fmt.Sscan(harness.Run(t, exec.Command("du", "-sk", filepath.Join(server.StateDir, "archive"))).Stdout, &used)
	if err != nil || used > quota<<10+256 || used < quota<<9 { // The archive's own directory is not counted.
		t.Errorf("%d KiB are used: %v", used, err)
	}
}
