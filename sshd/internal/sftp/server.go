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
	RealPath(name string) (string, error)
}

type server struct {
	files FS
	audit func(event string)

	handles    map[string]*handle
	lastHandle uint64
	names      ownerNames

	request   []byte // reused for every request
	dataReply reply  // reused for every read
}

// Serve answers the requests on stream until it ends, which is no error between
// two requests. It tells audit of each file read, written, renamed or removed.
func Serve(stream io.ReadWriter, files FS, audit func(event string)) error {
	s := &server{files: files, audit: audit, handles: map[string]*handle{}, names: newOwnerNames()}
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
	s.request = slices.Grow(s.request[:0], int(length))[:length]
	_, err := io.ReadFull(r, s.request)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return s.request, err
}

func (s *server) answer(packet []byte) []byte {
	kind, id, args := packet[0], binary.BigEndian.Uint32(packet[1:]), packet[packetHeader:]
	if kind == fxpInit {
		return versionReply().seal(version) // the version stands where other packets have an id
	}
	serve, ok := requests[kind]
	if !ok {
		return statusReply(errors.ErrUnsupported).seal(id)
	}
	r, err := serve(s, args)
	if r == nil || err != nil {
		r = statusReply(err)
	}
	return r.seal(id)
}

// A handler carries out one request. With no reply and no error, the client is told "OK".
type handler func(s *server, args []byte) (reply, error)

// query makes a handler of a method that takes its arguments as a struct.
func query[Args any](method func(*server, Args) (reply, error)) handler {
	return func(s *server, wire []byte) (reply, error) {
		var args Args
		if ssh.Unmarshal(wire, &args) != nil {
			return nil, errMalformed
		}
		return method(s, args)
	}
}

// command is query for a method that has nothing to report but success.
func command[Args any](method func(*server, Args) error) handler {
	return query(func(s *server, args Args) (reply, error) { return nil, method(s, args) })
}

var requests = map[byte]handler{
	fxpOpen:     query((*server).open),
	fxpClose:    command((*server).close),
	fxpRead:     query((*server).read),
	fxpWrite:    command((*server).write),
	fxpLstat:    query((*server).lstat),
	fxpFstat:    query((*server).fstat),
	fxpSetstat:  command((*server).setstat),
	fxpFsetstat: command((*server).fsetstat),
	fxpOpendir:  query((*server).opendir),
	fxpReaddir:  query((*server).readdir),
	fxpRemove:   command((*server).remove),
	fxpMkdir:    command((*server).mkdir),
	fxpRmdir:    command((*server).rmdir),
	fxpRealpath: query((*server).realpath),
	fxpStat:     query((*server).stat),
	fxpRename:   command((*server).rename),
	fxpReadlink: query((*server).readlink),
	fxpSymlink:  command((*server).symlink),
	fxpExtended: query((*server).extended),
}
