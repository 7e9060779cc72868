package sftp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"
)

// The flags of an open request.
const (
	openRead = 1 << iota
	openWrite
	openAppend
	openCreate
	openTruncate
	openExclusive

	openToChange = openWrite | openCreate | openTruncate
)

// neverBlock keeps the opening of a FIFO or a terminal from waiting for its other end.
const neverBlock = syscall.O_NONBLOCK | syscall.O_NOCTTY

var (
	errNoHandle       = errors.New("no such handle")
	errTooManyHandles = fmt.Errorf("too many open files: the limit is %d", maxHandles)
)

// A handle is a file or directory that the client holds open.
type handle struct {
	file *os.File
	path string
	// flags are those of the open request; a directory has none.
	flags         uint32
	read, written int64
	listed        bool // the directory's first entries have been sent
}

type openArgs struct {
	Path  string
	Flags uint32
	Attrs []byte `ssh:"rest"`
}

func (s *server) open(args openArgs) (reply, error) {
	a, err := parseAttrs(args.Attrs)
	if err != nil {
		return nil, err
	}
	if s.options.readOnly && args.Flags&openToChange != 0 {
		return nil, fs.ErrPermission
	}
	return s.newHandle(&handle{path: args.Path, flags: args.Flags}, systemFlags(args.Flags), a.permOr(0o666))
}

func (s *server) opendir(args pathArgs) (reply, error) {
	return s.newHandle(&handle{path: args.Path}, os.O_RDONLY|syscall.O_DIRECTORY, 0)
}

func systemFlags(flags uint32) int {
	var system int
	switch flags & (openRead | openWrite) {
	case openRead | openWrite:
		system = os.O_RDWR
	case openWrite:
		system = os.O_WRONLY
	}
	for ours, theirs := range map[uint32]int{
		openAppend: os.O_APPEND, openCreate: os.O_CREATE, openTruncate: os.O_TRUNC, openExclusive: os.O_EXCL,
	} {
		if flags&ours != 0 {
			system |= theirs
		}
	}
	return system
}

func (s *server) newHandle(h *handle, flags int, perm fs.FileMode) (reply, error) {
	if len(s.handles) >= maxHandles {
		return nil, errTooManyHandles
	}
	err := s.create(h.path, perm, func(perm fs.FileMode) (err error) {
		h.file, err = s.files.OpenFile(h.path, flags|neverBlock, perm)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.lastHandle++
	name := strconv.FormatUint(s.lastHandle, 10)
	s.handles[name] = h
	return newReply(fxpHandle).string(name), nil
}

func (s *server) handle(name string) (*handle, error) {
	if h, ok := s.handles[name]; ok {
		return h, nil
	}
	return nil, errNoHandle
}

func (s *server) close(args handleArgs) error {
	h, err := s.handle(args.Handle)
	if err != nil {
		return err
	}
	delete(s.handles, args.Handle)
	if h.flags&openToChange != 0 {
		s.audit(fmt.Sprintf("wrote %d bytes to %s", h.written, h.path))
	}
	if h.flags == openRead || h.read > 0 {
		s.audit(fmt.Sprintf("read %d bytes of %s", h.read, h.path))
	}
	return h.file.Close()
}

func (s *server) closeHandles() {
	for name := range s.handles {
		_ = s.close(handleArgs{name}) // the client is gone, and cannot be told
	}
}

type readArgs struct {
	Handle string
	Offset uint64
	Length uint32
}

func (s *server) read(args readArgs) (reply, error) {
	h, err := s.handle(args.Handle)
	if err != nil {
		return nil, err
	}
	// The file is read straight into the reply, behind its header and the data's length.
	const start = lengthSize + packetHeader + lengthSize
	length := int(min(args.Length, maxData))
	s.dataReply = slices.Grow(append(s.dataReply[:0], newReply(fxpData).uint32(0)...), length)
	n, err := h.file.ReadAt(s.dataReply[start:start+length], int64(args.Offset))
	if n == 0 && err != nil {
		return nil, err
	}
	h.read += int64(n)
	binary.BigEndian.PutUint32(s.dataReply[start-lengthSize:], uint32(n))
	return s.dataReply[:start+n], nil
}

type writeArgs struct {
	Handle string
	Offset uint64
	Data   []byte
}

func (s *server) write(args writeArgs) error {
	h, err := s.handle(args.Handle)
	if err != nil {
		return err
	}
	_, err = h.WriteAt(args.Data, int64(args.Offset))
	return err
}

// WriteAt ignores the offset in a file opened for appending, as the protocol asks.
func (h *handle) WriteAt(p []byte, offset int64) (n int, err error) {
	if h.flags&openAppend != 0 {
		n, err = h.file.Write(p)
	} else {
		n, err = h.file.WriteAt(p, offset)
	}
	h.written += int64(n)
	return n, err
}

func (s *server) fstat(args handleArgs) (reply, error) {
	h, err := s.handle(args.Handle)
	if err != nil {
		return nil, err
	}
	return attrsReply(h.file.Stat())
}

func (s *server) fsetstat(args attrArgs) error {
	h, err := s.handle(args.Target)
	if err != nil {
		return err
	}
	return setAttrs(openFile{h.file}, args.Attrs)
}
