package procs

import "golang.org/x/sys/unix"

// pipelineSpan is how far above its leader's id the rest of a pipeline is looked for.
// A shell starts them one after another, and the process table is too slow to read for each session.
const pipelineSpan = 1024

// Member returns the leader of a process group, or if that has gone, as cat soon has
// from `cat file | less`, the next to have started. It returns 0 if it finds none.
func Member(group int) int {
	if group <= 0 {
		return 0
	}
	for pid := group; pid < group+pipelineSpan; pid++ {
		if its, err := unix.Getpgid(pid); err == nil && its == group {
			return pid
		}
	}
	return 0
}

// Family returns pid and then its descendants, the nearest first, up to limit in all.
func Family(pid, limit int) []int {
	family := []int{pid}
	for i := 0; i < len(family) && len(family) < limit; i++ {
		family = append(family, children(family[i])...)
	}
	return family[:min(len(family), limit)]
}
