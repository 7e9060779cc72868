package sftp

import "syscall"

func accessTime(stat *syscall.Stat_t) int64 { return stat.Atimespec.Sec }
