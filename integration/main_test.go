// Package integration tests the real binary against real clients.
package integration

import (
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
