package launch

import "cmp"

// Limits bound the programs in a sandbox. A zero field takes its default.
type Limits struct {
	Memory    uint64 // bytes of private memory for each process, and the size of each temporary directory
	Processes uint64 // processes and threads in the sandbox; Linux exempts root
	OpenFiles uint64 // for each process
	FileSize  uint64 // bytes in any one file
}

// DefaultLimits leave room for compilers and language servers.
var DefaultLimits = Limits{Memory: 4 << 30, Processes: 2048, OpenFiles: 8192, FileSize: 16 << 30}

func (l Limits) withDefaults() Limits {
	return Limits{
		Memory:    cmp.Or(l.Memory, DefaultLimits.Memory),
		Processes: cmp.Or(l.Processes, DefaultLimits.Processes),
		OpenFiles: cmp.Or(l.OpenFiles, DefaultLimits.OpenFiles),
		FileSize:  cmp.Or(l.FileSize, DefaultLimits.FileSize),
	}
}
