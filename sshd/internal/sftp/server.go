// Package sftp serves version 3 of the SSH File Transfer Protocol
// (draft-ietf-secsh-filexfer-02) with OpenSSH's extensions.
//
// Requests are carried out one at a time, in the order they came. That is what
// makes appending work, and what leaves an interrupted upload without holes, so
// that it can be resumed. github.com/pkg/sftp's servers write in parallel, and
// tell their handlers neither a new directory's mode nor which open file a
// request is about.
package sftp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	version = 3

	// maxPacket and maxData are OpenSSH's limits, so every client lives within them.
	maxPacket = 256 << 10
	maxData   = maxPacket - 1024

	// maxHandles bounds the files and directories one client holds open.
	maxHandles = 256
)

// FS is the file system served. Its methods are those of package os, and take
// absolute paths or paths relative to Home.
type FS interface {
	Home() string
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	Mkdir(name string, perm fs.FileMode) error
	Remove(name string) error
	Rename(oldname, newname string) error
	Link(oldname, newname string) error
	Symlink(oldname, newname string) error
	Readlink(name string) (string, error)
	Chmod(name string, mode fs.FileMode) error
	Chown(name string, uid, gid int) error
	Chtimes(name string, atime, mtime time.Time) error
	Lchown(name string, uid, gid int) error
	Lchtimes(name string, atime, mtime time.Time) error
	RealPath(name string) (string, error)
}

type server struct {
	files   FS
	options Options
	audit   func(event string)

	handles    map[string]*handle
	lastHandle uint64
	names      ownerNames

	packet    []byte // reused for every request
	dataReply reply  // reused for every read
}

// Serve answers the requests on stream until it ends, which is no error between
// two requests. It tells audit of each file read, written, renamed or removed.
func Serve(stream io.ReadWriter, files FS, options Options, audit func(event string)) error {
	s := &server{files: files, options: options, audit: audit, handles: map[string]*handle{}, names: newOwnerNames()}
	defer s.closeHandles()
	for {
		packet, err := s.receive(stream)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := stream.Write(s.answer(packet)); err != nil {
			return err
		}
	}
}

// receive returns the next packet, less its length. It is valid until the next call.
func (s *server) receive(r io.Reader) ([]byte, error) {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if length < packetHeader || length > maxPacket {
		return nil, fmt.Errorf("an SFTP packet must have %d to %d bytes, not %d", packetHeader, maxPacket, length)
	}
	s.packet = slices.Grow(s.packet[:0], int(length))[:length]
	_, err := io.ReadFull(r, s.packet)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return s.packet, err
}

func (s *server) answer(packet []byte) []byte {
	kind, id, args := packet[0], binary.BigEndian.Uint32(packet[1:]), packet[packetHeader:]
	if kind == fxpInit {
		return s.versionReply().seal(version) // the version stands where other packets have an id
	}
	r, err := s.carryOut(kind, args)
	if r == nil || err != nil {
		r = statusReply(err)
	}
	return r.seal(id)
}

func (s *server) carryOut(kind byte, args []byte) (reply, error) {
	r, known := requests[kind]
	if kind == fxpExtended {
		var extended extendedArgs
		if ssh.Unmarshal(args, &extended) != nil {
			return nil, errMalformed
		}
		e, ok := extensions[extended.Name]
		r, known, args = e.request, ok, extended.Args
	}
	switch {
	case !known:
		return nil, errors.ErrUnsupported
	case !s.options.permit(r):
		return nil, fs.ErrPermission
	}
	return r.serve(s, args)
}

// A request is one kind of thing that a client may ask.
type request struct {
	name   string // as in the lists of internal-sftp's -p and -P
	effect effect
	serve  handler
}

// An effect says whether a read-only server refuses a request.
type effect bool

const looks, changes effect = false, true

// A handler carries out one request. With no reply and no error, the client is told "OK".
type handler func(s *server, args []byte) (reply, error)

// query makes a handler of a method that takes its arguments as a struct.
func query[Args any](method func(*server, Args) (reply, error)) handler {
	decode := decoder[Args]()
	return func(s *server, wire []byte) (reply, error) {
		args, err := decode(wire)
		if err != nil {
			return nil, err
		}
		return method(s, args)
	}
}

// command is query for a method that has nothing to report but success.
func command[Args any](method func(*server, Args) error) handler {
	return query(func(s *server, args Args) (reply, error) { return nil, method(s, args) })
}

var requests = map[byte]request{
	fxpOpen:     {"open", looks, query((*server).open)}, // which checks its own flags
	fxpClose:    {"close", looks, command((*server).close)},
	fxpRead:     {"read", looks, query((*server).read)},
	fxpWrite:    {"write", changes, command((*server).write)},
	fxpLstat:    {"lstat", looks, query((*server).lstat)},
	fxpFstat:    {"fstat", looks, query((*server).fstat)},
	fxpSetstat:  {"setstat", changes, command((*server).setstat)},
	fxpFsetstat: {"fsetstat", changes, command((*server).fsetstat)},
	fxpOpendir:  {"opendir", looks, query((*server).opendir)},
	fxpReaddir:  {"readdir", looks, query((*server).readdir)},
	fxpRemove:   {"remove", changes, command((*server).remove)},
	fxpMkdir:    {"mkdir", changes, command((*server).mkdir)},
	fxpRmdir:    {"rmdir", changes, command((*server).rmdir)},
	fxpRealpath: {"realpath", looks, query((*server).realpath)},
	fxpStat:     {"stat", looks, query((*server).stat)},
	fxpRename:   {"rename", changes, command((*server).rename)},
	fxpReadlink: {"readlink", looks, query((*server).readlink)},
	fxpSymlink:  {"symlink", changes, command((*server).symlink)},
}
