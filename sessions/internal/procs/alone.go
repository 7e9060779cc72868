package procs

import "slices"

// Alone reports whether End(leader) would end only pid and its ancestors, such as a sandbox's.
func Alone(pid, leader int) bool {
	table, _ := list() // Without it, pid has no ancestors, and the answer errs towards no.
	line := map[int]bool{}
	for ; pid > 0 && !line[pid]; pid = table[pid].parent {
		line[pid] = true
	}
	members, err := family{leader: true}.members()
	return err == nil && !slices.ContainsFunc(members, func(member int) bool { return !line[member] })
}
