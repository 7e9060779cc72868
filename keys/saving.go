package keys

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"syscall"
	"time"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

// resaveInterval is how often a removal that the disk refused is tried again.
const resaveInterval = time.Second

func (r *records) encode() ([]byte, error) {
	data, err := json.MarshalIndent(r, "", "\t")
	if len(data) >= maxFileSize {
		return nil, fmt.Errorf("%s would be larger than %d MiB", recordsFile, maxFileSize>>20)
	}
	return append(data, '\n'), err
}

// reserve sets aside the room to save r less any of its records.
func (f *recordFile) reserve(r *records) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	return atomicfile.Reserve(f.path, len(data))
}

// saveLocked writes r, with the reserved room if there is no other.
func (f *recordFile) saveLocked(r *records) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	err = atomicfile.Write(f.path, data)
	full := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	if err != nil && (!full || atomicfile.WriteReserved(f.path, data) != nil) {
		return err
	}
	f.unsaved = false
	return nil
}

// flushLocked saves any removal that is only in memory.
func (f *recordFile) flushLocked() error {
	if !f.unsaved {
		return nil
	}
	if err := f.saveLocked(f.load()); err != nil {
		return fmt.Errorf("access has ended, but a removal is not saved; the server keeps trying, and must not be stopped until it is: %w", err)
	}
	return nil
}

func (f *recordFile) flush() error {
	f.editing.Lock()
	defer f.editing.Unlock()
	return f.flushLocked()
}

// keepSaving sleeps until a removal fails to be saved, and then tries until it is.
func (f *recordFile) keepSaving(ctx context.Context, log *slog.Logger) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			if err := f.flush(); err != nil {
				log.Error("a removed key, token or share was never saved: remove it again after the restart", "cause", errors.Unwrap(err))
			}
			return
		case <-f.refused:
			retry = time.Tick(resaveInterval)
		case <-retry:
			if f.flush() == nil {
				log.Info("every removal of a key, token or share is saved")
				retry = nil
			}
		}
	}
}
