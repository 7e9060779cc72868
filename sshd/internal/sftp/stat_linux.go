package sftp

import "syscall"

func accessTime(stat *syscall.Stat_t) int64 { return stat.Atim.Nano() / 1e9 }
