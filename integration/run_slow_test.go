//go:build slow

package integration

import (
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestRunGivesTheScreenBackWhenTheShellCannotAnswer(t *testing.T) {
	sh := startShell(t, harness.Start(t), "bash")
	sh.want("alias eval=:", "", 0)
	sh.wantRefusal("does not answer")
	sh.send("unalias eval; echo visible\r", "--await", "^visible")
	sh.want("echo mended", "mended\n", 0)
}
