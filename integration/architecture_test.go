package integration

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestTheArchitectureNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../docs/architecture.md")
	harness.Check(t, err)
	for name := range strings.FieldsSeq(compiling(t, inDirectory("..", "go", "list", "-tags", "bench", "./..."))) {
		name = strings.TrimPrefix(name, module+"/")
		if !strings.Contains(string(page), "`"+name+"`") && !strings.Contains(string(page), "`"+path.Base(name)+"`") && !strings.HasPrefix(name, "node_modules/") {
			t.Errorf("docs/architecture.md does not name %s", name)
		}
	}
}
