package sftp

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/sys/unix"
)

// The flags that say which attributes follow.
const (
	attrSize  = 1
	attrOwner = 2
	attrMode  = 4
	attrTimes = 8
)

// attrs are the attributes a client asks a file to have.
type attrs struct {
	flags        uint32
	size         uint64
	uid, gid     uint32
	mode         uint32
	atime, mtime uint32
}

// parseAttrs ignores the extended attributes that may follow the standard ones.
func parseAttrs(wire cryptobyte.String) (attrs, error) {
	var a attrs
	ok := wire.ReadUint32(&a.flags) &&
		(!a.has(attrSize) || wire.ReadUint64(&a.size)) &&
		(!a.has(attrOwner) || wire.ReadUint32(&a.uid) && wire.ReadUint32(&a.gid)) &&
		(!a.has(attrMode) || wire.ReadUint32(&a.mode)) &&
		(!a.has(attrTimes) || wire.ReadUint32(&a.atime) && wire.ReadUint32(&a.mtime))
	if !ok {
		return attrs{}, errMalformed
	}
	return a, nil
}

func (a attrs) has(flag uint32) bool { return a.flags&flag != 0 }

// permOr returns the permissions to create a file with.
func (a attrs) permOr(fallback fs.FileMode) fs.FileMode {
	if a.has(attrMode) {
		return fs.FileMode(a.mode).Perm()
	}
	return fallback
}

// specialBits pairs the mode bits that Go and Unix number differently.
var specialBits = map[fs.FileMode]uint32{
	fs.ModeSetuid: unix.S_ISUID,
	fs.ModeSetgid: unix.S_ISGID,
	fs.ModeSticky: unix.S_ISVTX,
}

func (a attrs) fileMode() fs.FileMode {
	mode := fs.FileMode(a.mode).Perm()
	for goBit, unixBit := range specialBits {
		if a.mode&unixBit != 0 {
			mode |= goBit
		}
	}
	return mode
}

// An attrTarget is a file, named or open, whose attributes can be set.
type attrTarget interface {
	Truncate(size int64) error
	Chown(uid, gid int) error
	Chmod(mode fs.FileMode) error
	Chtimes(atime, mtime time.Time) error
}

// setAttrs goes in an order in which no step undoes another: truncating sets
// the times, and a change of owner clears the setuid bit.
func setAttrs(target attrTarget, wire []byte) error {
	a, err := parseAttrs(wire)
	if err == nil && a.has(attrSize) {
		err = target.Truncate(int64(a.size))
	}
	if err == nil && a.has(attrOwner) {
		err = target.Chown(int(int32(a.uid)), int(int32(a.gid))) // -1 leaves an id as it is
	}
	if err == nil && a.has(attrMode) {
		err = target.Chmod(a.fileMode())
	}
	if err == nil && a.has(attrTimes) {
		err = target.Chtimes(time.Unix(int64(a.atime), 0), time.Unix(int64(a.mtime), 0))
	}
	return err
}

type namedFile struct {
	files FS
	path  string
}

func (f namedFile) Chown(uid, gid int) error     { return f.files.Chown(f.path, uid, gid) }
func (f namedFile) Chmod(mode fs.FileMode) error { return f.files.Chmod(f.path, mode) }

func (f namedFile) Chtimes(atime, mtime time.Time) error {
	return f.files.Chtimes(f.path, atime, mtime)
}

func (f namedFile) Truncate(size int64) error {
	file, err := f.files.OpenFile(f.path, os.O_WRONLY|neverBlock, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Truncate(size)
}

type link namedFile

func (link) Truncate(int64) error       { return errors.ErrUnsupported }
func (link) Chmod(fs.FileMode) error    { return errors.ErrUnsupported }
func (l link) Chown(uid, gid int) error { return l.files.Lchown(l.path, uid, gid) }

func (l link) Chtimes(atime, mtime time.Time) error {
	return l.files.Lchtimes(l.path, atime, mtime)
}

type openFile struct{ *os.File }

func (f openFile) Chtimes(atime, mtime time.Time) error {
	return unix.Futimes(int(f.Fd()), []unix.Timeval{
		unix.NsecToTimeval(atime.UnixNano()),
		unix.NsecToTimeval(mtime.UnixNano()),
	})
}

func (r reply) attrs(info fs.FileInfo) reply {
	stat := info.Sys().(*syscall.Stat_t)
	return r.uint32(attrSize | attrOwner | attrMode | attrTimes).
		uint64(uint64(info.Size())).
		uint32(stat.Uid).uint32(stat.Gid).
		uint32(uint32(stat.Mode)). //nolint:unconvert // It has 16 bits on macOS.
		uint32(uint32(accessTime(stat))).uint32(uint32(info.ModTime().Unix()))
}

func attrsReply(info fs.FileInfo, err error) (reply, error) {
	if err != nil {
		return nil, err
	}
	return newReply(fxpAttrs).attrs(info), nil
}
