package main

import (
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/archive"
)

const day = 24 * time.Hour

type archiveFlags struct {
	ArchiveSize        int64 `default:"${archive_size}" help:"MiB of sessions' output kept on disk, secrets and all; 0 keeps none."`
	ArchiveSessionSize int64 `default:"${archive_session_size}" help:"MiB of that for one session."`
	ArchiveDays        int64 `default:"${archive_days}" help:"Days for which it is kept after a session leaves the list."`
}

var archiveDefaults = kong.Vars{
	"archive_size":         fmt.Sprint(archive.DefaultLimits.Total >> 20),
	"archive_session_size": fmt.Sprint(archive.DefaultLimits.Session >> 20),
	"archive_days":         fmt.Sprint(int64(archive.DefaultLimits.Age / day)),
}

func (f archiveFlags) archiveLimits() (archive.Limits, error) {
	for _, flag := range []struct {
		name               string
		value, least, most int64 // so that no product overflows
	}{
		{"--archive-size", f.ArchiveSize, 0, 1 << 30},
		{"--archive-session-size", f.ArchiveSessionSize, 1, 1 << 30},
		{"--archive-days", f.ArchiveDays, 0, 36_500},
	} {
		if flag.value < flag.least || flag.value > flag.most {
			return archive.Limits{}, fmt.Errorf("%s must be between %d and %d, and %d is not", flag.name, flag.least, flag.most, flag.value)
		}
	}
	return archive.Limits{Total: f.ArchiveSize << 20, Session: f.ArchiveSessionSize << 20, Age: time.Duration(f.ArchiveDays) * day}, nil
}
