package pidfd

import "os"

// Open returns nil: macOS has no handles on processes.
func Open(int) *os.File { return nil }
