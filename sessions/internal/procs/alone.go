package procs

// Alone reports whether End(leader) would end only pid and its ancestors, such as a sandbox's.
func Alone(pid, leader int) bool {
	table, line := list(), map[int]bool{}
	for ; pid > 0 && !line[pid]; pid = table[pid].parent {
		line[pid] = true
	}
	for _, member := range (family{leader: true}).members() {
		if !line[member] {
			return false
		}
	}
	return true
}
